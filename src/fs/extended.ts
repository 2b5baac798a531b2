// Extended attributes, which Node has no calls for. On Linux a file's ACL is one of them.
import { createRequire } from "node:module";
import type { ExtendedAttributes } from "./port.js";

type Addon = typeof import("@napi-rs/xattr");

const POSIX_ACLS = ["system.posix_acl_access", "system.posix_acl_default"];
const isAcl = (name: string): boolean => name.startsWith("system.");
/** The system sets these for the content and place of a file, so they are not ours to carry to another. */
const isTheSystems = (name: string): boolean => name.startsWith("security.") || name.startsWith("trusted.");

let loaded: Addon | null | undefined;

/** Null where it has no build, as on Windows. Loaded on first use, since an edit in place has no need of it. */
function addon(): Addon | null {
  if (loaded !== undefined) return loaded;
  try {
    loaded = createRequire(import.meta.url)("@napi-rs/xattr") as Addon;
  } catch {
    loaded = null;
  }
  return loaded;
}

function namesAt(xattr: Addon, path: string): readonly string[] {
  try {
    return xattr.listAttributesSync(path).filter((name) => !isTheSystems(name));
  } catch {
    // One name that is not UTF-8 fails the whole list, and the ACL must not be lost with it.
    return POSIX_ACLS;
  }
}

/** Undefined where they cannot be read at all. */
export function extendedAttributes(path: string): ExtendedAttributes | undefined {
  const xattr = addon();
  if (!xattr) return undefined;
  const entries = namesAt(xattr, path).flatMap((name) => {
    const value = xattr.getAttributeSync(path, name);
    return value ? [[name, value.toString("base64")] as const] : [];
  });
  return Object.fromEntries(entries);
}

/**
 * Gives these to a new file or folder, in place of any ACL that it has inherited. False if an ACL could not be set, or
 * was left out since it would give the old group's rights to another.
 */
export function setExtendedAttributes(path: string, extended: ExtendedAttributes, keptGroup: boolean): boolean {
  for (const name of POSIX_ACLS) if (addon()?.getAttributeSync(path, name)) addon()?.removeAttributeSync(path, name);
  let isWhole = true;
  // The ACL goes last, since it may take away the right to write the others.
  for (const [name, value] of Object.entries(extended).sort(([a], [b]) => Number(isAcl(a)) - Number(isAcl(b)))) {
    try {
      if (isAcl(name) && !keptGroup) isWhole = false;
      else (addon() as Addon).setAttributeSync(path, name, Buffer.from(value, "base64"));
    } catch {
      isWhole &&= !isAcl(name);
    }
  }
  return isWhole;
}
