// Writes patchgate.schema.json from the schema that checks a policy. Run `npm run build` first.
import fs from "node:fs";
import { toJsonSchema } from "@valibot/to-json-schema";
import { POLICY_SCHEMA } from "../dist/lib/policy/schema.js";

const { $schema, ...rest } = toJsonSchema(POLICY_SCHEMA);
const target = process.argv[2] ?? new URL("../patchgate.schema.json", import.meta.url);
fs.writeFileSync(target, `${JSON.stringify({ $schema, title: "patchgate policy", ...rest }, null, 2)}\n`);
