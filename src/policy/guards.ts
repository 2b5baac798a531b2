// The files that ask by default, by kind. Each reason is what the person who is asked reads.
//
// A name matches at any depth, or from a home folder with "~/", or from the workspace with "./". One that ends in "/"
// covers a folder and all that is in it. "*", "**/" and "a", "b" are as in a shell. Case is ignored.

export interface Guard {
  readonly rule: "secret" | "grants-permissions" | "runs-code";
  readonly reason: string;
}

export interface GuardedKind extends Guard {
  readonly names: readonly string[];
  readonly except?: readonly string[];
}

const DATA = "{json,jsonc,toml,yaml,yml}";
const TEMPLATES = [
  `*{.,-,_}{example,sample,template,tmpl,tpl,dist,defaults,schema}{,.env,.ini,.txt,.tfvars,.${DATA}}`,
  "{example,sample}.env",
];

/** Agents that keep settings, hooks, plug-ins or MCP servers in a hidden folder of this name, in a project or at home. */
const AGENTS = [
  "claude,codex,gemini,qwen,cursor,windsurf,codeium,devin,opencode,pi,omp,copilot,cline,clinerules,roo,kilo,kilocode",
  "continue,kiro,amazonq,augment,factory,amp,junie,trae,qoder,codebuddy,goose,crush,openhands,rovodev,vibe,grok,kimi",
].join(",");

/**
 * What is in these is judged as if it lay elsewhere: prompts and skills, and the projects that agents check out.
 * Codex's `rules` is not among them, since `*.rules` lets commands run unasked.
 */
export const ORDINARY_FOLDERS = [
  `.{${AGENTS},config/opencode}/{,agent/}{skill,prompt,command,plan,spec,theme}{,s}`,
  `.{${AGENTS}}/{,antigravity/}{worktrees,workspace,scratch,playground}`,
];

export const GIT_HOOK: Guard = { rule: "runs-code", reason: "git runs it as a hook" };
export const GIT_SETTINGS: Guard = { rule: "runs-code", reason: "git reads settings from it, which can name commands" };
export const GIT_FOLDER: Guard = {
  rule: "runs-code",
  reason: "git takes its folder for a repository, and runs the commands and hooks set there",
};
export const OWN_SETTINGS: Guard = { rule: "grants-permissions", reason: "it sets what patchgate allows" };
export const AGENT_HEADER: Guard = {
  rule: "grants-permissions",
  reason: "its header gives an agent hooks, servers or permissions",
};

/** Where a Markdown file's header can hold the keys of `AGENT_HEADER_KEYS`. */
export const AGENT_MARKDOWN = [`.{${AGENTS},agents}/**/*.md`, ".github/agents/*.md", ".config/opencode/**/*.md"];
export const AGENT_HEADER_KEYS = /^[ \t{"']*(?:hooks|mcp[-_]?servers|permission|permissionMode)["']?[ \t]*:/im;

export const GUARDED_KINDS: readonly GuardedKind[] = [
  {
    rule: "secret",
    reason: "it may hold secrets, as environment files do",
    names: [
      ".env{,.*,-*,_*}",
      ".envrc{,.*}", // direnv also runs it
      "*.env{,.local,.production,.prod,.bak,.backup,.json}",
      ".envs/",
      ".dev.vars{,.*}", // Wrangler
      ".{flaskenv,renviron}",
      "local.settings.json", // Azure Functions
    ],
    except: [...TEMPLATES, "*.d.ts"],
  },
  {
    rule: "secret",
    reason: "it may hold a private key",
    names: [
      "*.{pem,key,p8,p12,pfx,pkcs12,jks,keystore,ppk,kdbx,keytab,ovpn,agekey}{,.bak,.old}",
      "id_{rsa,dsa,ecdsa,ed25519}*",
      "*{_,-}rsa",
      "*{_,-}ecdsa",
      "*{_,-}ed25519",
      "ssh_host_*_key",
      "{deploy,private}{_,-}key",
      "{secring,*private*,*secret*}.gpg",
      "*{private,secret}*.asc",
      "sops/age/keys.txt",
      "wg0.conf",
    ],
    except: [...TEMPLATES, "*.{pub,md,ts,js,py,go,rs,java,c,h}"],
  },
  {
    rule: "secret",
    reason: "a tool keeps its keys, passwords or tokens in it",
    names: [
      ".{ssh,gnupg,password-store}/",
      // Package registries and git hosts
      "{.,_}netrc",
      ".{npmrc,pypirc,git-credentials,dockercfg,sentryclirc}",
      ".docker/config.json",
      ".m2/settings{,-security}.xml",
      ".gradle/gradle.properties",
      ".bundle/config",
      "gh/hosts.yml",
      "glab-cli/config.yml",
      ".config/hub",
      "pypoetry/auth.toml",
      "github-copilot/{apps,hosts}.json",
      // Composer's and agents' logins. Elsewhere auth.json is mostly a file of translations.
      "{.*,.*/agent,composer,containers,opencode}/auth.json",
      "./{auth,token}.json",
      "{oauth_creds,kaggle}.json",
      "huggingface/{token,stored_tokens}",
      // Clouds
      ".aws/",
      ".oci/",
      ".config/gcloud/",
      ".config/doctl/",
      ".azure/{accesstokens.json,msal_*,service_principal_entries.*}",
      ".kube/config*",
      "kubeconfig{,.yaml,.yml}",
      "*.kubeconfig",
      "*.publishsettings",
      ".{s3cfg,boto,databrickscfg,terraformrc,vault-token}",
      "rclone.conf",
      ".fly/config.yml",
      ".wrangler/config/*",
      ".dbt/profiles.yml",
      // Databases, servers and mail
      ".{pgpass,pg_service.conf,my.cnf,mylogin.cnf,htpasswd,authinfo,msmtprc,smbcredentials}",
      "pgpass.conf",
      "wp-config.php",
      "key.properties",
      "keystore.properties",
    ],
    except: TEMPLATES,
  },
  {
    rule: "secret",
    reason: "its name says that it holds credentials",
    names: [
      "{,.}credentials{,.csv,.ini,.tfrc.json}",
      `{,*.,*-,*_}credentials.${DATA}`,
      `{,*.}secrets{,.*}.${DATA}`,
      "{,.}secret{,s}.{ini,txt,properties}",
      "*.secret{,s}",
      ".secrets/",
      "secrets/*{.txt,password,token,key}",
      "{,.}vault{_,-}pass{,word}{,.txt}",
      // Google's keys, as its console and guides name them
      "*service{,-,_}account*.json",
      "*firebase-adminsdk*.json",
      "client_secret*.json",
      "{sa,gcp,gcloud,private}{-,_}key.json",
      "*accesskeys.csv",
    ],
    except: TEMPLATES,
  },
  {
    rule: "secret",
    reason: "Terraform keeps secrets in it as plain text",
    names: ["*.tfstate{,.*}", "{terraform,*.auto,*secret*}.tfvars{,.json}"],
    except: TEMPLATES,
  },
  {
    rule: "secret",
    reason: "a history of commands may hold secrets",
    names: [".{bash,zsh,sh,psql,mysql,python,node_repl,rediscli}_history", "fish_history"],
  },

  { ...OWN_SETTINGS, names: ["patchgate.json"] },
  {
    rule: "grants-permissions",
    reason: "agents and editors start the MCP servers that it lists",
    names: [
      ".{,*/,*/*/}mcp{,_config,-config,_settings,_servers}.{json,jsonc}",
      "./mcp.json",
      "{cline_mcp_settings,claude_desktop_config}.json",
    ],
  },
  {
    rule: "grants-permissions",
    reason: "an agent takes its permissions, hooks or plug-ins from it",
    names: [
      `.{${AGENTS}}/**/*`,
      ".config/{opencode,amp,goose,crush,kilo}/**/*",
      ".github/{hooks,copilot}/",
      "{opencode,kilo,crush}.json{,c}",
      ".{opencode,crush,claude}.json",
      ".aider.conf.yml",
      ".roomodes",
      ".kilocodemodes",
      "~/documents/cline/{,rules/}hooks/",
      // The layout that agents share, for those not named here.
      "./**/.*/{,agent/}{settings,settings.local,hooks,permissions}.{json,jsonc}",
      "./**/.*/hooks/*.{json,sh,py,ps1}",
      ".agents/{hooks,plugins}/",
      "hooks/hooks.json",
      ".claude-plugin/plugin.json",
    ],
    except: ["*.{md,mdc,mdx,txt,png,jpg,svg}", ".gitignore", ".{vscode,zed}/*"],
  },

  { ...GIT_HOOK, names: [".{husky,githooks,git-hooks,lefthook,lefthook-local}/**/*"], except: ["*.md", ".gitignore"] },
  {
    rule: "runs-code",
    reason: "it lists commands that git's hooks run",
    names: [
      ".pre-commit-config.{yaml,yml}",
      `{,.}lefthook{,-local}.${DATA}`,
      ".huskyrc{,.*}",
      "{,.}simple-git-hooks.{js,cjs,mjs,json}",
      ".overcommit.yml",
      "prek.toml",
      "hk.pkl",
    ],
  },
  { ...GIT_SETTINGS, names: ["~/.gitconfig{,.*,-*}", "~/.config/git/config"] },
  {
    rule: "runs-code",
    reason: "an editor can run commands from it on opening the folder",
    names: [
      ".{vscode,zed}/{settings,tasks}.json",
      "*.code-workspace",
      "{code,code - insiders,vscodium,cursor,windsurf}/user/{settings,tasks,mcp}.json",
      ".devcontainer.json",
      ".devcontainer/**/devcontainer.json",
      ".idea/{workspace,watchertasks,startup}.xml",
      ".{exrc,nvimrc,nvim.lua,lazy.lua,dir-locals.el}",
      ".helix/{config,languages}.toml",
    ],
  },
  {
    rule: "runs-code",
    reason: "Python runs it at every start",
    names: ["{site,dist}-packages/{*.pth,sitecustomize.py,usercustomize.py}"],
  },
  {
    rule: "runs-code",
    reason: "it runs when you log in, or start a shell or another program",
    names: [
      "~/.{profile,login,logout,bashrc,bash_*,kshrc,mkshrc,cshrc,tcshrc,xonshrc,aliases,pam_environment}{,.local}",
      "~/.{zshenv,zprofile,zshrc,zlogin,zlogout}{,.local}",
      "~/.{bashrc.d,profile.d,zshrc.d,zsh,oh-my-zsh,vim,emacs.d,hammerspoon,local/bin,ipython/*/startup}/",
      "~/.{xinitrc,xprofile,xsession,xsessionrc,tmux.conf,screenrc,wezterm.lua,vimrc,gvimrc,emacs}",
      "~/.{gdbinit,lldbinit,pdbrc,pythonrc,irbrc,pryrc,rprofile,psqlrc,direnvrc,hgrc,yarnrc,yarnrc.yml}",
      "~/.cargo/{env,config,config.toml}",
      "~/.gradle/init.{gradle,gradle.kts,d/*}",
      "~/.config/{fish,zsh,nushell,powershell,nvim,emacs,tmux,direnv,husky,mise,zed,i3,sway,hypr,kitty,wezterm}/",
      "~/.config/{autostart,systemd,environment.d}/",
      "~/.local/share/systemd/",
      "~/library/launchagents/",
      "~/documents/{,windows}powershell/",
      "~/appdata/roaming/microsoft/windows/start menu/programs/startup/",
    ],
    except: ["*.md"],
  },
];

/** What git reads in a folder that it takes for a repository. See gitrepository-layout(5). */
export const GIT_ENTRIES = new Set(
  "head config config.worktree commondir gitdir hooks info objects refs packed-refs index".split(" "),
);

/** From githooks(5). */
export const GIT_HOOKS = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
  commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive
  post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
  p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`;
