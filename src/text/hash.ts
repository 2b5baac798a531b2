import { createHash } from "node:crypto";

export function sha256(data: string | Uint8Array | readonly Uint8Array[]): string {
  const hash = createHash("sha256");
  for (const part of Array.isArray(data) ? data : [data]) hash.update(part);
  return hash.digest("hex");
}
