// Where guarded files are kept under other names.

/** The variables that move a guarded file or folder, and its usual place in the home folder. */
export const MOVED_BY: Readonly<Record<string, string>> = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
  COPILOT_HOME: ".copilot",
  GEMINI_CLI_HOME: "",
  GEMINI_CLI_SYSTEM_SETTINGS_PATH: ".gemini/settings.json",
  OPENCODE_CONFIG: ".config/opencode/opencode.json",
  OPENCODE_CONFIG_DIR: ".config/opencode",
  PI_CODING_AGENT_DIR: ".pi/agent",
  ZDOTDIR: "",
  BASH_ENV: ".bashrc",
  PYTHONSTARTUP: ".pythonrc",
  AWS_CONFIG_FILE: ".aws/config",
  AWS_SHARED_CREDENTIALS_FILE: ".aws/credentials",
  AZURE_CONFIG_DIR: ".azure",
  CLOUDSDK_CONFIG: ".config/gcloud",
  GOOGLE_APPLICATION_CREDENTIALS: ".config/gcloud/application_default_credentials.json",
  KUBECONFIG: ".kube/config",
  DOCKER_CONFIG: ".docker",
  GH_CONFIG_DIR: ".config/gh",
  GNUPGHOME: ".gnupg",
  CARGO_HOME: ".cargo",
  NPM_CONFIG_USERCONFIG: ".npmrc",
  PIP_CONFIG_FILE: ".config/pip/pip.conf",
  PGPASSFILE: ".pgpass",
  TF_CLI_CONFIG_FILE: ".terraformrc",
};

/** Folders whose files people link one by one to a repository, as in `~/.config/fish/config.fish`. */
export const HOLDS_LINKS = new Set(
  `.config .claude .codex .gemini .cursor .pi .ssh .aws .kube .docker .cargo .vim .emacs.d .zsh .bashrc.d
  agent agents hooks plugin plugins extensions rules policies settings
  fish conf.d zsh nvim tmux direnv mise gh zed opencode autostart systemd user Code User`.split(/\s+/),
);
