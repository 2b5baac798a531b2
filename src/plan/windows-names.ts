// Node reaches files through "\\?\" paths, which turns Windows' own checks of a name off. It would make files that
// Explorer, cmd and git can neither open nor delete.
const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9\xb9\xb2\xb3]) *(\.|$)/i;

/** Why Windows reads this path as something other than a file's name. */
export function windowsPathFault(path: string): string | undefined {
  if (/^[\\/]{2}[?.][\\/]/.test(path)) return "is a device path";
  return path.replace(/^[a-z]:[\\/]/i, "").includes(":") ? 'holds ":", which names a stream on Windows' : undefined;
}

/** Why a new file or folder may not have this name on Windows. */
export function windowsNameFault(name: string): string | undefined {
  const forbidden = /[<>"|?*]|[^ -\uffff]/.exec(name)?.[0];
  if (forbidden) return `holds ${JSON.stringify(forbidden)}, which Windows does not allow in a name`;
  if (/[. ]$/.test(name)) return `has the name "${name}", and Windows drops a final dot or space`;
  return DEVICE.test(name) ? `has the name "${name}", which Windows keeps for a device` : undefined;
}
