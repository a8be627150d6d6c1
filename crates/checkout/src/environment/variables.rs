use std::collections::BTreeMap;
use std::path::PathBuf;

use regex::regex;

use crate::git::STARTING_TIME;

/// The same for every command on every machine.
const PINNED: &[(&str, &str)] = &[
    ("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }),
    ("TZ", "UTC"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("USER", "sandbox"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_EDITOR", "true"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // So that what a script printed before its timeout is kept.
    ("PYTHONUNBUFFERED", "1"),
];

pub(super) fn pinned() -> impl Iterator<Item = (String, String)> {
    // Makes `py_compile` write bytecode that is checked against its source's hash, not its date.
    let date = ("SOURCE_DATE_EPOCH".to_owned(), STARTING_TIME.to_string());
    PINNED.iter().map(|(name, value)| (name.to_string(), value.to_string())).chain([date])
}

/// The checkout, its `src`, and the other folders in it that installed projects are imported from.
pub(super) fn python_path(import_roots: &[String]) -> String {
    let others = import_roots.iter().filter(|path| !matches!(path.as_str(), "" | "src"));
    others.fold("$CHECKOUT:$CHECKOUT/src".to_owned(), |list, path| format!("{list}:$CHECKOUT/{path}"))
}

pub(super) fn inherited() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

pub(super) fn path_list(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(":")
}

/// uv doesn't read pip's variable.
pub(super) fn give_uv_pips_index(variables: &mut BTreeMap<String, String>) {
    if let Some(index) = variables.get("PIP_INDEX_URL").cloned()
        && !variables.contains_key("UV_INDEX_URL")
    {
        variables.entry("UV_DEFAULT_INDEX".to_owned()).or_insert(index);
    }
}

/// How to reach the network from this machine: its proxies and its certificates.
pub(super) fn is_network_setting(name: &str) -> bool {
    const CERTIFICATES: &[&str] = &[
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "REQUESTS_CA_BUNDLE",
        "CURL_CA_BUNDLE",
        "GIT_SSL_CAINFO",
        "NODE_EXTRA_CA_CERTS",
        "PIP_CERT",
    ];
    let is_proxy = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"]
        .iter()
        .any(|proxy| proxy.eq_ignore_ascii_case(name));
    is_proxy || CERTIFICATES.contains(&name)
}

/// Which package indexes to use, and how. Not where to find Python or to put things, and no key for publishing.
pub(super) fn is_installer_setting(name: &str) -> bool {
    let is_installers = regex!(
        r"^(?:UV_|PIP_|(?i:npm_config_)|CARGO_(?:HTTP|REGISTRIES)_|GO(?:PROXY|SUMDB|NOSUMDB|PRIVATE)$|JAVA_HOME$)"
    );
    let is_left_out =
        regex!(r"(?i)PYTHON|PUBLISH|CACHE|_DIR$|PREFIX|USERCONFIG|^PIP_(?:USER|TARGET)$|^UV_PROJECT");
    is_installers.is_match(name) && !is_left_out.is_match(name)
}
