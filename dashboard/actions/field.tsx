import { useLoad } from "../api/use-query.js";
import { labelOf } from "../parts/wording.js";
import type { Suggest } from "./suggestions.js";

export interface FieldSpec {
  /** The operation's name for it, which is how the server's problems find it. */
  name: string;
  label: string;
  initial?: string | undefined;
  placeholder?: string;
  /** A list is typed with commas. */
  type?: "lines" | "list" | "datetime-local" | "checkbox";
  choices?: readonly string[];
  suggest?: Suggest;
  isHalf?: boolean;
  /** The form opens on it, and not on its first field. */
  autofocus?: boolean;
  /** It lies under "More options". */
  isExtra?: boolean;
  /** The field whose problem this one overrules. It appears only once there is one. */
  waives?: string;
}

export const listOf = (text: string | undefined): string[] | undefined =>
  text?.split(",").flatMap((item) => item.trim() || []);

/** Other text is left for the server to refuse. */
export const numberOf = (text: string): number | string => (Number.isFinite(Number(text)) ? Number(text) : text);

interface Props {
  field: FieldSpec;
  text: string;
  problems: string[];
  isBusy: boolean;
  onEdit: (text: string) => void;
}

export function Field({ field, text, problems, isBusy, onEdit }: Props) {
  const { name, label, placeholder, type, choices, suggest, isHalf, autofocus } = field;
  const id = `field-${name}`;
  if (type === "checkbox") {
    return (
      <label class="row">
        <input
          type={type}
          checked={text !== ""}
          onInput={(event) => onEdit(event.currentTarget.checked ? "yes" : "")}
        />
        {label}
      </label>
    );
  }
  const common = {
    id,
    value: text,
    "aria-invalid": problems.length > 0,
    "aria-describedby": `${id}-problem`,
    onInput: (event: { currentTarget: { value: string } }) => onEdit(event.currentTarget.value),
  };
  const typed = { ...common, placeholder, autofocus, readOnly: isBusy, autocomplete: "off" };
  return (
    <div class={isHalf ? "field half" : "field"}>
      <label for={id}>{label}</label>
      {choices ? (
        <select {...common}>
          {choices.map((choice) => (
            <option key={choice} value={choice}>
              {labelOf(choice)}
            </option>
          ))}
        </select>
      ) : type === "lines" ? (
        <textarea {...typed} rows={4} />
      ) : type === "datetime-local" ? (
        <input {...typed} type={type} />
      ) : (
        <input {...typed} list={suggest && `${id}-suggestions`} />
      )}
      {suggest && <Suggestions id={`${id}-suggestions`} suggest={suggest} before={type === "list" ? text : ""} />}
      <p id={`${id}-problem`} class="problem">
        {problems.join(" ")}
      </p>
    </div>
  );
}

/** A browser matches the whole of what is typed, so each suggestion starts with the list's earlier items. */
function Suggestions({ id, suggest, before }: { id: string; suggest: Suggest; before: string }) {
  const earlier = /^.*,\s*/.exec(before)?.[0] ?? "";
  const { data = [] } = useLoad(id, suggest, []);
  return (
    <datalist id={id}>
      {data.map(({ value, label }) => (
        <option key={value} value={earlier + value}>
          {label}
        </option>
      ))}
    </datalist>
  );
}
