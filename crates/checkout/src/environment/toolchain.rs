//! Makes the programs on the user's PATH work in a sandbox, without opening up the folders around them.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use phasebench_disk::scratch_base;
use phasebench_sandbox::is_system_path;

use super::copies::{children, is_bench, package_folders};
use super::installed::{Installed, kept_in};
use super::variables::{give_uv_pips_index, inherited, is_installer_setting, is_network_setting};

const SYSTEM_PATH: &[&str] = &["/usr/local/bin", "/usr/bin", "/bin"];
const SYSTEM_PREFIXES: &[&str] = &["/usr", "/usr/local"];
const MAX_LINKS: usize = 16;

/// A runtime, and what it needs of the folder above its `bin`. Credentials are kept elsewhere in there.
const RUNTIMES: &[(&str, &[&str])] = &[
    ("python3", &["lib", "lib64", "include", "pyvenv.cfg"]),
    ("node", &["lib", "include"]),
    ("go", &["pkg", "src", "lib", "go.env", "VERSION"]),
    ("java", &["lib", "conf", "release"]),
    ("ruby", &["lib"]),
    ("rustc", &["lib", "libexec"]),
    ("redis-server", &["lib"]),
    ("valkey-server", &["lib"]),
];

#[derive(Clone, Debug, Default)]
pub(super) struct Toolchain {
    folders: Vec<PathBuf>,
    pub(super) readable: Vec<PathBuf>,
    pub(super) variables: BTreeMap<String, String>,
    /// Of the runtimes that the user has, such as `/usr`. Their packages lie beneath.
    pub(super) prefixes: Vec<PathBuf>,
    pub(super) other_benches: Vec<PathBuf>,
}

impl Toolchain {
    /// Looked up once, since it takes a run of Python.
    pub(super) fn of_user() -> Self {
        static USERS: LazyLock<Toolchain> = LazyLock::new(Toolchain::discover);
        USERS.clone()
    }

    pub(super) fn search_path(&self) -> Vec<PathBuf> {
        let missing = SYSTEM_PATH.iter().map(PathBuf::from).filter(|folder| !self.folders.contains(folder));
        self.folders.iter().cloned().chain(missing).collect()
    }

    pub(super) fn add_installed(&mut self, installed: &Installed) {
        let folder = &installed.folder;
        self.readable.push(folder.clone());
        self.variables.insert("BENCH_ENV".to_owned(), folder.to_string_lossy().into_owned());
        if folder.join("pyvenv.cfg").exists() {
            self.variables.insert("VIRTUAL_ENV".to_owned(), folder.to_string_lossy().into_owned());
            self.add_program(&folder.join("bin/python"));
        }
        let node_modules = installed.generated.packages.iter().filter(|path| path.ends_with("node_modules"));
        let node_programs = node_modules.map(|path| kept_in(folder).join(path).join(".bin"));
        self.folders.splice(..0, [folder.join("bin")].into_iter().chain(node_programs));
    }

    /// A proxy's address is left out if it holds a password.
    pub(super) fn add_network_settings(&mut self) {
        for (name, value) in
            inherited().filter(|(name, value)| is_network_setting(name) && !value.contains('@'))
        {
            self.readable.extend(value.starts_with('/').then(|| PathBuf::from(&value)));
            self.variables.insert(name, value);
        }
    }

    /// Where installers find their indexes, and the files and folders that those settings name.
    pub(super) fn add_installer_settings(&mut self) {
        for (name, value) in
            inherited().filter(|(name, _)| is_network_setting(name) || is_installer_setting(name))
        {
            let named = value.split([' ', ',']).map(|word| Path::new(word.trim_start_matches("file://")));
            for path in named.filter(|path| path.is_absolute() && !holds_private_files(path)) {
                self.allow(path.to_owned());
            }
            self.variables.insert(name, value);
        }
        give_uv_pips_index(&mut self.variables);
        for settings in ["/etc/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc"] {
            self.allow(settings.into());
        }
    }

    /// Allows a program, each link on the way to it, and the runtime that any of those is part of.
    pub(super) fn add_program(&mut self, program: &Path) {
        let follow = |link: &PathBuf| {
            let target = link.read_link().ok()?;
            let climbs = target.components().any(|part| part == std::path::Component::ParentDir);
            let next = link.parent()?.join(target);
            Some(if climbs { next.parent()?.canonicalize().ok()?.join(next.file_name()?) } else { next })
        };
        for step in std::iter::successors(Some(program.to_owned()), follow).take(MAX_LINKS) {
            if let Some(folder) = step.parent().filter(|_| !is_system_path(&step)) {
                self.add_runtime(folder);
                self.allow(step);
            }
        }
    }

    fn discover() -> Self {
        let mut toolchain =
            Self { prefixes: SYSTEM_PREFIXES.iter().map(PathBuf::from).collect(), ..Self::default() };
        let listed = std::env::var_os("PATH").unwrap_or_default();
        for folder in std::env::split_paths(&listed).filter(|folder| folder.is_absolute() && folder.is_dir())
        {
            let folders = if folder.ends_with("shims") {
                behind_shims(&folder)
            } else if cfg!(target_os = "macos") && folder == Path::new("/usr/bin") {
                behind_xcrun().into_iter().chain([folder]).collect()
            } else {
                vec![folder]
            };
            for folder in folders.into_iter().filter(|folder| !holds_private_files(folder)) {
                toolchain.add_folder(folder);
            }
        }
        let home = dirs::home_dir().unwrap_or_default();
        if toolchain.folders.iter().any(|folder| folder.join("rustup").exists()) {
            let rustup = std::env::var_os("RUSTUP_HOME").map_or_else(|| home.join(".rustup"), PathBuf::from);
            toolchain.add_located("RUSTUP_HOME", &rustup, rustup.clone());
        }
        // Where `pip install --user` puts packages.
        let user_base = home.join(".local");
        for packages in package_folders(&user_base) {
            toolchain.add_located(
                "PYTHONUSERBASE",
                &user_base,
                packages.parent().unwrap_or(&packages).to_owned(),
            );
        }
        toolchain.prefixes.push(user_base);
        toolchain
    }

    fn add_located(&mut self, variable: &str, value: &Path, readable: PathBuf) {
        if readable.is_dir() {
            self.variables.insert(variable.to_owned(), value.to_string_lossy().into_owned());
            self.allow(readable);
        }
    }

    fn add_folder(&mut self, folder: PathBuf) {
        if self.folders.contains(&folder) {
            return;
        }
        if !is_system_path(&folder) {
            self.allow(folder.clone());
            self.add_runtime(&folder);
        }
        let size_of = |program: &Path| Some(program.metadata().ok().filter(|it| it.is_file())?.len());
        let own_size = std::env::current_exe().ok().and_then(|own| size_of(&own)).unwrap_or(u64::MAX);
        let entries = children(&folder);
        for program in &entries {
            match size_of(program) {
                Some(size) if is_bench(program, size, own_size) => {
                    self.other_benches.push(program.clone());
                    // Cargo keeps further copies in the folders beside it.
                    self.other_benches
                        .extend(entries.iter().filter(|it| it.is_dir() && !it.is_symlink()).cloned());
                }
                Some(_) if program.is_symlink() => self.add_program(program),
                _ => {}
            }
        }
        if let Some(prefix) = folder.parent().filter(|_| folder.ends_with("bin")) {
            self.add_prefix(prefix);
        }
        self.folders.push(folder);
    }

    fn add_runtime(&mut self, bin: &Path) {
        let prefix = bin.parent().filter(|_| bin.ends_with("bin"));
        let mut is_known = false;
        for (prefix, (runtime, parts)) in
            prefix.into_iter().flat_map(|it| RUNTIMES.iter().map(move |row| (it, row)))
        {
            let program = bin.join(runtime);
            // A mere link to a runtime, as in ~/.local/bin, needs nothing beside it.
            let lives_here =
                program.canonicalize().is_ok_and(|real| real.parent() == bin.canonicalize().ok().as_deref());
            let is_virtual = *runtime == "python3" && prefix.join("pyvenv.cfg").is_file();
            is_known |= lives_here || is_virtual;
            let is_new = (lives_here || is_virtual) && self.allow_parts(bin, prefix, parts);
            if is_new && is_virtual {
                self.add_program(&program);
                self.add_base_of(prefix);
            }
        }
        if !is_known {
            self.add_unpacked(prefix.unwrap_or(bin));
        }
    }

    /// A program that was unpacked for the whole machine, as Gradle is in /opt, needs its whole folder.
    fn add_unpacked(&mut self, folder: &Path) {
        let is_shared = |top: &str| folder.strip_prefix(top).is_ok_and(|rest| rest.iter().next().is_some());
        let is_source = |above: &Path| above.ends_with("src") || above.join(".git").exists();
        if (is_shared("/opt") || is_shared("/usr/local")) && !folder.ancestors().any(is_source) {
            self.allow(folder.to_owned());
        }
    }

    /// Says whether any of them is new.
    fn allow_parts(&mut self, bin: &Path, prefix: &Path, parts: &[&str]) -> bool {
        let known = self.readable.len();
        self.add_prefix(prefix);
        self.allow(bin.to_owned());
        for part in parts.iter() {
            self.allow(prefix.join(part));
        }
        self.readable.len() > known
    }

    /// A virtual environment that holds a copy of the interpreter, not a link, names its base only here.
    fn add_base_of(&mut self, environment: &Path) {
        let settings = std::fs::read_to_string(environment.join("pyvenv.cfg")).unwrap_or_default();
        if let Some(base) = settings.lines().find_map(|line| line.strip_prefix("home = ")) {
            self.add_program(&Path::new(base).join("python3"));
        }
    }

    fn add_prefix(&mut self, prefix: &Path) {
        if !self.prefixes.iter().any(|known| known == prefix) {
            self.prefixes.push(prefix.to_owned());
        }
    }

    fn allow(&mut self, path: PathBuf) {
        if path.exists() && !self.readable.contains(&path) {
            self.readable.push(path);
        }
    }
}

/// What a server's command needs to read: its program, and what it names by absolute path.
pub(crate) fn needs_of(command: &[String]) -> Vec<PathBuf> {
    let mut toolchain = Toolchain::default();
    for path in command.iter().map(Path::new).filter(|path| path.is_absolute() && !holds_private_files(path))
    {
        toolchain.add_program(path);
    }
    let program = command.first().map(Path::new).filter(|program| program.is_absolute());
    toolchain.readable.extend(program.into_iter().flat_map(packages_of));
    toolchain.readable
}

/// Where a Python, or a script that pip installed beside it, imports from. A task's commands may not see these.
fn packages_of(program: &Path) -> Vec<PathBuf> {
    let is_interpreter =
        program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"));
    let real = program.canonicalize().ok().filter(|_| !is_interpreter).unwrap_or_else(|| program.to_owned());
    let mut start = Vec::new();
    let _unreadable = std::fs::File::open(&real).and_then(|file| file.take(512).read_to_end(&mut start));
    if !is_interpreter && !regex::bytes::regex!(r"^#!.*\n?.*/python").is_match(&start) {
        return Vec::new();
    }
    match real.parent().and_then(Path::parent) {
        Some(prefix) if prefix.join("pyvenv.cfg").exists() => package_folders(prefix),
        _ => Toolchain::of_user().prefixes.iter().flat_map(|prefix| package_folders(prefix)).collect(),
    }
}

/// Whether the folder is, or lies above, home, the working folder or the scratch folders.
pub(crate) fn holds_private_files(folder: &Path) -> bool {
    let private = [dirs::home_dir(), std::env::current_dir().ok(), scratch_base().ok()];
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    !is_system_path(&real) && private.iter().flatten().any(|path| path.starts_with(&real))
}

/// Apple's `git` and `python3` in /usr/bin are shims, which complain when they can't write their cache.
fn behind_xcrun() -> Option<PathBuf> {
    // Unlike `xcrun`, this opens no dialog where the tools are not installed.
    let answer = Command::new("/usr/bin/xcode-select").arg("--print-path").output().ok()?;
    let folder = Path::new(str::from_utf8(&answer.stdout).ok()?.trim()).join("usr/bin");
    (answer.status.success() && folder.is_dir()).then_some(folder)
}

/// The shims of pyenv, asdf and their like need the user's home, so the runtimes that they pick replace them.
fn behind_shims(shims: &Path) -> Vec<PathBuf> {
    let questions = [
        ("python3", ["-c", "import sys; print(sys.executable)"]),
        ("node", ["-p", "process.execPath"]),
        ("ruby", ["-e", "puts RbConfig.ruby"]),
    ];
    let mut commands = Vec::from(questions.map(|(runtime, arguments)| (shims.join(runtime), arguments)));
    for manager in ["asdf", "mise"].into_iter().filter(|manager| shims.to_string_lossy().contains(manager)) {
        commands.extend(["uv", "go", "java"].map(|tool| (manager.into(), ["which", tool])));
    }
    let ask = |(program, arguments): (PathBuf, [&str; 2])| {
        let answer = Command::new(program).args(arguments).stderr(Stdio::null()).output().ok()?;
        let folder = Path::new(str::from_utf8(&answer.stdout).ok()?.trim()).parent()?;
        folder.is_absolute().then(|| folder.to_owned())
    };
    commands.into_iter().filter_map(ask).collect()
}
