import { Checkup } from "../doctor/finding.js";
import { noInput, operation } from "./operation.js";

export const doctorOperations = {
  doctor: operation({
    summary: "Say which store is in use and why, check it, and give the command that fixes each problem.",
    access: "admin",
    local: true,
    input: noInput,
    output: Checkup,
    run: async (call) => (await import("../doctor/doctor.js")).examine(call),
  }),
};
