import { join } from "node:path";
import { PrivateFolder, stateFolder } from "../fs/state-folder.js";
import { sha256 } from "../text/hash.js";
import type { GrantStore } from "../workspace/options.js";
import type { Grant } from "./policy.js";

export function grantsInMemory(): GrantStore {
  const grants = new Map<string, Grant>();
  return {
    list: () => [...grants.values()],
    add(more) {
      for (const grant of more) grants.set(`${grant.permission} ${grant.path}`, grant);
    },
  };
}

/** Grants in the user's state folder, one small file each. Delete a file to take its grant back. */
export function savedGrants(): GrantStore {
  const folder = () => new PrivateFolder(join(stateFolder(), "grants"));
  return {
    list() {
      const store = folder();
      return store.list().flatMap((name): Grant[] => {
        try {
          const { version, path, permission } = JSON.parse(store.read(name).toString());
          // Version 0.1.0 kept a drive letter in whichever case it was given.
          const canonical = path.replace(/^[a-z]:/, (drive: string) => drive.toUpperCase());
          return version === 1 ? [{ path: canonical, permission }] : [];
        } catch {
          // An unreadable grant grants nothing.
          return [];
        }
      });
    },
    add(grants) {
      for (const { path, permission } of grants) {
        const record = `${JSON.stringify({ version: 1, path, permission })}\n`;
        folder().write(`${sha256(record).slice(0, 20)}.json`, [Buffer.from(record)]);
      }
    },
  };
}
