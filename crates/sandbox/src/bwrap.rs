//! bubblewrap: namespaces of its own, in which only what is allowed exists.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use phasebench_disk::Content;
use phasebench_trace::FileKind;

use crate::access::{Rule, real_path};
use crate::etc;
use crate::layout::Layout;
use crate::mounted::Mounted;
use crate::policy::Confinement;
use crate::spec::Network;
use crate::uplink::{RESOLVER_SETTINGS, resolver_settings_in};

struct Installed {
    program: PathBuf,
    /// `--size` came with version 0.7.
    caps_tmpfs: bool,
}

static INSTALLED: LazyLock<Option<Installed>> = LazyLock::new(|| {
    let program = std::path::absolute(which::which("bwrap").ok()?).ok()?;
    let help = Command::new(&program).arg("--help").output().ok()?.stdout;
    Some(Installed { program, caps_tmpfs: String::from_utf8_lossy(&help).contains("--size") })
});

pub(crate) fn view(root: PathBuf) -> Layout {
    Layout { root, control: "/run/bench".into(), home: "/home/sandbox".into(), temp: "/tmp".into() }
}

/// What root has in a container. In an image they reach only the sandbox's own files, processes and network.
const ROOTS_POWERS: &[&str] = &[
    "CAP_CHOWN",
    "CAP_DAC_OVERRIDE",
    "CAP_FOWNER",
    "CAP_FSETID",
    "CAP_KILL",
    "CAP_NET_BIND_SERVICE",
    "CAP_SETGID",
    "CAP_SETUID",
    "CAP_SYS_CHROOT",
];

/// Whether this variable would make bubblewrap itself load a task's code, before anything is confined.
pub(crate) fn steers_loader(name: &str) -> bool {
    name.starts_with("LD_") || name == "GCONV_PATH"
}

pub(crate) fn command(
    confinement: &Confinement,
    variables: &BTreeMap<String, String>,
    program: &Path,
) -> Result<Command> {
    let installed = INSTALLED.as_ref().context("bubblewrap is not on PATH")?;
    let Confinement { outside, inside, image, network, .. } = confinement;
    let mut command = match image {
        Some(image) => in_image(image, &installed.program, confinement)?,
        None => {
            let mut command = Command::new(&installed.program);
            // Root would keep the capability to unmount what hides a folder.
            command.args(["--unshare-all", "--cap-drop", "ALL"]);
            command.args((*network == Network::Host).then_some("--share-net"));
            command
        }
    };
    // Nothing inside can signal process 1, and its end is the end of them all.
    command.args(["--as-pid-1", "--die-with-parent", "--new-session"]);
    command.args(["--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"]);
    let mut add = |option: &str, paths: &[&dyn AsRef<OsStr>]| {
        command.arg(option).args(paths);
    };
    for (name, value) in variables.iter().filter(|(name, _)| steers_loader(name)) {
        add("--setenv", &[name, value]);
    }
    let mut in_memory = vec![Path::new("/dev/shm")];
    let mut sealed = vec![Path::new("/dev"), Path::new("/proc")];
    if image.is_none() {
        in_memory.extend([&*inside.temp, &*inside.home]);
        sealed.push(Path::new("/"));
    }
    for folder in in_memory {
        if installed.caps_tmpfs {
            add("--size", &[&(confinement.policy.quota.disk_bytes / 8).to_string()]);
        }
        if image.is_some() {
            add("--perms", &[&"1777"]);
        }
        add("--tmpfs", &[&folder]);
    }
    for (path, rule) in &confinement.access.0 {
        match rule {
            Rule::Read => match confinement.policy.etc.copy_of(path).filter(|_| image.is_none()) {
                Some(copy) => add("--symlink", &[copy, path]),
                None => add("--ro-bind-try", &[path, path]),
            },
            Rule::Alias(_) if image.is_some() => {}
            Rule::Alias(real) => add("--symlink", &[real, path]),
            Rule::Hide if path.is_dir() => {
                add("--tmpfs", &[path]);
                sealed.push(path);
            }
            Rule::Hide => add("--ro-bind", &[&"/dev/null", path]),
        }
    }
    for folder in &confinement.writable {
        add("--bind", &[folder, folder]);
    }
    if *network == Network::Own && image.is_none() {
        add("--ro-bind", &[&resolver_settings_in(outside), &real_path(Path::new(RESOLVER_SETTINGS))]);
    }
    add("--ro-bind", &[&outside.control, &inside.control]);
    for (at, from) in &confinement.lent {
        add("--ro-bind", &[from, at]);
    }
    if image.is_none() {
        add("--ro-bind", &[&confinement.policy.etc.folder(), &etc::MOUNTED_AT]);
        add("--bind", &[&outside.root, &inside.root]);
    }
    for folder in sealed {
        add("--remount-ro", &[&folder]);
    }
    add("--chdir", &[&inside.root]);
    add("--", &[&program]);
    Ok(command)
}

/// The start of the command, where an image is the root. Its user namespace is there already.
fn in_image(image: &Mounted, bwrap: &Path, confinement: &Confinement) -> Result<Command> {
    let Confinement { outside, inside, network, access, joins, .. } = confinement;
    for folder in [Path::new("/proc"), Path::new("/dev"), &inside.root] {
        image.make_folder(folder)?;
    }
    for (path, rule) in &access.0 {
        match rule {
            Rule::Read if path.is_dir() => image.make_folder(path)?,
            Rule::Read => image.place(path, &Content::default())?,
            Rule::Alias(real) => {
                image.place(
                    path,
                    &Content { kind: FileKind::Symlink, bytes: real.as_os_str().as_bytes().into() },
                )?;
            }
            Rule::Hide => {}
        }
    }
    let resolver = match network {
        Network::Offline => None,
        Network::Own => Some(resolver_settings_in(outside)),
        Network::Host => Some(RESOLVER_SETTINGS.into()),
    };
    if let Some(settings) = resolver.and_then(|file| std::fs::read(file).ok()) {
        image.place(Path::new(RESOLVER_SETTINGS), &Content::plain(settings))?;
    }
    let mut command = image.command(bwrap, joins.as_deref())?;
    command.args(["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]);
    command.args((*network != Network::Host && joins.is_none()).then_some("--unshare-net"));
    command.args(["--cap-drop", "ALL"]).args(ROOTS_POWERS.iter().flat_map(|power| ["--cap-add", power]));
    command.arg("--bind").arg(image.root()).arg("/");
    // The workdir may be /root or /tmp, where an agent's own files are mounted later.
    command.arg("--bind").arg(&outside.root).arg(&inside.root);
    Ok(command)
}

pub(crate) fn remedy(failure: &str) -> &'static str {
    if INSTALLED.is_none() {
        "Install the bubblewrap package"
    } else if failure.contains("uid map") || failure.contains("RTM_NEWADDR") {
        "On Ubuntu 24.04 and later, AppArmor does this: run `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
    } else {
        "It needs user namespaces. In Docker, pass `--security-opt seccomp=unconfined --security-opt \
         apparmor=unconfined --security-opt systempaths=unconfined`, or use --sandbox landlock or docker"
    }
}
