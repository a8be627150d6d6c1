//! The variables of commands in an image, and what the standard image does in this machine's place.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use phasebench_sandbox::quoted;

use super::EnvironmentSpec;
use super::copies::own_modules;
use super::install::virtual_environment;
use super::variables::{
    give_uv_pips_index, inherited, is_installer_setting, is_network_setting, pinned, python_path,
};
use crate::snapshot::Snapshot;

type Variables = BTreeMap<String, String>;

/// `$BENCH_ENV` in the standard image.
pub(super) const STANDARD_PREFIX: &str = "/opt/environment";
const CERTIFICATES: &str = "/etc/ssl/phasebench";

/// Unless the image has its own. No more is pinned, since a published task's tests expect a plain container.
const DEFAULTS: &[(&str, &str)] = &[
    ("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"),
    ("LANG", "C.UTF-8"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("USER", "root"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("GIT_EDITOR", "true"),
    // In a container the checkout may belong to the user outside.
    ("GIT_CONFIG_PARAMETERS", "'safe.directory=*'"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUNBUFFERED", "1"),
];

pub(super) fn variables(of_image: &Variables) -> Variables {
    let defaults = DEFAULTS.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
    defaults.chain(of_image.clone()).collect()
}

/// Adds this machine's proxies, unless they hold a password, and its certificates. Returns the bash that writes those.
pub(super) fn add_network(variables: &mut Variables) -> String {
    add_inherited(variables, |name, value| is_network_setting(name) && !value.contains('@'))
}

/// The same with passwords, and with the package indexes.
pub(super) fn add_installers(variables: &mut Variables) -> String {
    let script = add_inherited(variables, |name, _| is_network_setting(name) || is_installer_setting(name));
    give_uv_pips_index(variables);
    script
}

/// A path on this machine means nothing in the image, so a file of certificates is copied, and any other is left out.
fn add_inherited(variables: &mut Variables, is_wanted: impl Fn(&str, &str) -> bool) -> String {
    let mut script = String::new();
    let mut copied = Vec::new();
    for (name, value) in inherited().filter(|(name, value)| is_wanted(name, value)) {
        if !value.starts_with('/') && !value.starts_with("file:") {
            variables.insert(name, value);
        } else if let Some(text) = fs::read_to_string(&value).ok().filter(|_| is_network_setting(&name)) {
            let known = copied.iter().position(|other| *other == value);
            let file = format!("{CERTIFICATES}/{}.pem", known.unwrap_or(copied.len()));
            if known.is_none() {
                script +=
                    &format!("mkdir -p {CERTIFICATES}\ncat >{file} <<'END OF FILE'\n{text}\nEND OF FILE\n");
                copied.push(value);
            }
            variables.insert(name, file);
        }
    }
    script
}

/// What a task finds on this machine, but for the name of its language.
pub(super) fn add_standard(variables: &mut Variables, templates: &mut Variables) {
    variables.extend(pinned().filter(|(name, _)| name != "LANG"));
    variables.insert("BENCH_ENV".to_owned(), STANDARD_PREFIX.to_owned());
    let path = variables.entry("PATH".to_owned()).or_default();
    path.insert_str(
        0,
        &format!("{STANDARD_PREFIX}/bin:{}/node_modules/.bin:", phasebench_sandbox::WORKSPACE),
    );
    templates.insert("PYTHONPATH".to_owned(), python_path(&[]));
}

/// A task's `install` in a virtual environment, from which any copy of the task's own project is then removed.
pub(super) fn standard_install(spec: &EnvironmentSpec, snapshot: &Snapshot) -> Result<Option<String>> {
    let Some(command) = spec.install.as_deref().or(spec.python.as_ref().map(|_| "true")) else {
        return Ok(None);
    };
    let mut script = "mkdir -p \"$BENCH_ENV/bin\"\n".to_owned();
    let Some(seed) = virtual_environment(command, spec, snapshot, true)? else {
        return Ok(Some(script + command));
    };
    let python = spec.python.as_deref().unwrap_or("3");
    script +=
        "export UV_NO_CACHE=1 PIP_NO_CACHE_DIR=1 UV_COMPILE_BYTECODE=1 UV_PROJECT_ENVIRONMENT=$BENCH_ENV\n";
    script +=
        &format!("uv venv --quiet --no-project --allow-existing {seed} --python {python} \"$BENCH_ENV\"\n");
    script +=
        &format!("export VIRTUAL_ENV=$BENCH_ENV\n(\n{command}\n)\ncd \"$BENCH_ENV\"/lib/*/site-packages\n");
    for module in own_modules(snapshot, &[]) {
        let stem = module.trim_end_matches(".py");
        script += &format!("rm -rf -- {} __pycache__/{}.*\n", quoted(module), quoted(stem));
    }
    Ok(Some(script))
}
