// Names that are guarded whatever the policy says. Paths here use "/" and are matched as any file system might read them.

/** Without case, the code points that HFS+ ignores, and the dots, spaces and stream names that NTFS drops from a name's end. */
export function plainSpelling(path: string): string {
  const lower = path.toLowerCase();
  if (!/[^\w/.-]|\.(\/|$)/.test(lower)) return lower;
  const visible = lower.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "");
  return visible.replaceAll("\\", "/").replace(/(?<=[^/])(?::[^/]*|[. ]+)(?=\/|$)/g, "");
}

const PROTECTED = /(?:^|\/)(\.git|git~1|\.patchgate|patchg~1)(?:\/|$)/;

const SECRET = new RegExp(
  `(?:^|/)(?:${[
    String.raw`\.env(?:rc|[.-][^/]*)?`,
    String.raw`[^/]+\.(?:env|pem|key|p12|pfx|jks|keystore|ppk|kdbx)`,
    "id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?",
    String.raw`\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)`,
    String.raw`\.?credentials(?:\.(?:json|toml|ya?ml))?`,
    String.raw`secrets\.(?:json|toml|ya?ml)`,
    String.raw`\.(?:ssh|aws|gnupg)/.*`,
    String.raw`\.docker/config\.json`,
    String.raw`\.kube/config`,
  ].join("|")})$`,
);

const TEMPLATE = /[.-](?:example|sample|template|dist|defaults)(?:\.\w+)?$|(?:^|\/)(?:example|sample)\.env$|\.d\.ts$/;

// Codex checks repositories out in ~/.codex/worktrees, and those are ordinary workspaces.
const GRANTING =
  /(?:^|\/)(?:patchgate\.json|\.mcp\.json|\.cursor\/mcp\.json|\.codex(?!\/worktrees\/)(?:\/.*)?|\.claude\/settings[^/]*)$/;

/** The name of the folder that nothing may be written in, if the path has one. */
export function protectedName(plain: string): string | undefined {
  const name = PROTECTED.exec(plain)?.[1];
  return name && (name.includes("git") ? ".git" : ".patchgate");
}

export const isSecret = (plain: string): boolean => SECRET.test(plain) && !TEMPLATE.test(plain);

export const grantsPermissions = (plain: string): boolean => GRANTING.test(plain);
