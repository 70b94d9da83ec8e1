import { type ComponentChildren, options } from "preact";

const controls = /[\u202a-\u202e\u2066-\u2069]/g;

function revealed(children: ComponentChildren): ComponentChildren {
  if (Array.isArray(children)) return children.map(revealed);
  if (typeof children !== "string") return children;
  return children.replace(controls, (control) => `\\u${control.charCodeAt(0).toString(16)}`);
}

/** Characters that reorder a line could make any text read as another, so all text shows them as JSON's escapes. */
export function revealDirectionControls(): void {
  const next = options.vnode;
  options.vnode = (vnode) => {
    if (vnode.props?.children) vnode.props.children = revealed(vnode.props.children);
    next?.(vnode);
  };
}
