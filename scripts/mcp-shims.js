// Stands for the MCP SDK's choice of validator. The SDK holds a private copy of ajv, which no audit of the lockfile sees.
import { Ajv2020 } from "ajv/dist/2020.js";

// Importing "node:process" reads every property, and on Windows libuv aborts when `process.title` is read while the
// console has none.
export const { process } = globalThis;

export class DefaultJsonSchemaValidator {
  #ajv;

  /** The schemas are the server's own, and use no formats. */
  getValidator(schema) {
    let validate;
    return (data) => {
      this.#ajv ??= new Ajv2020({ strict: false, validateSchema: false, allErrors: true });
      validate ??= this.#ajv.compile(schema);
      return validate(data)
        ? { valid: true, data }
        : { valid: false, errorMessage: this.#ajv.errorsText(validate.errors) };
    };
  }
}
