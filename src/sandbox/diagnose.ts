// Names the fix for a sandbox that does not start.

import { existsSync, readFileSync } from "node:fs";

type ReadSetting = (name: string) => string | undefined;

function kernelSetting(name: string): string | undefined {
  const path = `/proc/sys/${name.replace(".", "/")}`;
  return existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
}

const APPARMOR_FIX = `Ubuntu's AppArmor keeps bubblewrap from using user namespaces. Allow them, for bubblewrap alone:
  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser --replace /etc/apparmor.d/bwrap`;

/** `complaint` is the message of a SandboxError. */
export function sandboxFix(complaint: string, setting: ReadSetting = kernelSetting): string {
  if (/spawn bwrap E/.test(complaint)) return "Install bubblewrap: sudo apt-get install bubblewrap";
  if (/\/time is missing/.test(complaint)) return "Install GNU time: sudo apt-get install time";
  if (/Can't mount proc/.test(complaint)) {
    return "The sandbox needs a /proc of its own. In a container, add: --security-opt systempaths=unconfined";
  }
  if (/Unknown option/.test(complaint)) {
    return "Install bubblewrap 0.8 or later, as in Debian 12 and Ubuntu 24.04.";
  }
  if (/\/proc\/\d+\/root/.test(complaint)) {
    return "Root needs CAP_SYS_PTRACE to reach its sandboxes. Run Kiln as an ordinary user.";
  }
  if (/Can't find source path/.test(complaint)) {
    return "The sandbox has a user of its own. Make that path, and the folders above it, readable by everyone.";
  }
  if (setting("user.max_user_namespaces") === "0") {
    return "User namespaces are turned off: sudo sysctl -w user.max_user_namespaces=15000";
  }
  if (setting("kernel.unprivileged_userns_clone") === "0") {
    return "User namespaces are turned off: sudo sysctl -w kernel.unprivileged_userns_clone=1";
  }
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") return APPARMOR_FIX;
  if (/namespace|uid map|not permitted|Permission denied/.test(complaint)) {
    return "Kiln needs user namespaces. In a container, allow them: --security-opt seccomp=deploy/seccomp.json --security-opt apparmor=unconfined --security-opt systempaths=unconfined";
  }
  return "Run `kiln setup` to install what is missing.";
}
