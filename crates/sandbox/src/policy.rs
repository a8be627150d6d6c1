//! What a sandbox must enforce, whichever kind it is.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::access::Access;
use crate::etc::EtcFiles;
use crate::kind::SandboxKind;
use crate::layout::Layout;
use crate::lent::Lent;
use crate::limits::{CommandLimits, Quota};
use crate::mounted::Mounted;
use crate::spec::Network;
use crate::uplink;
use crate::watchdog::WatchedLimits;

/// The same for all of a run's sessions.
#[derive(Clone, Debug)]
pub(crate) struct Policy {
    pub(crate) kind: SandboxKind,
    pub(crate) limits: CommandLimits,
    pub(crate) quota: Quota,
    /// Real paths.
    pub(crate) hidden: Arc<BTreeSet<PathBuf>>,
    pub(crate) etc: Arc<EtcFiles>,
}

impl Policy {
    pub(crate) fn has_namespaces(&self) -> bool {
        match self.kind {
            SandboxKind::Bwrap => true,
            #[cfg(target_os = "linux")]
            SandboxKind::Landlock => *crate::namespaces::WORK,
            _ => false,
        }
    }

    /// The bash that sets the limits on each process.
    pub(crate) fn shell_limits(&self) -> String {
        // RLIMIT_DATA, because Node and the JVM reserve more address space than RLIMIT_AS could allow.
        let data = self.limits.memory_bytes >> 10;
        format!("ulimit -c 0; ulimit -d {data}; ulimit -f {};", (self.quota.disk_bytes / 4) >> 10)
    }

    pub(crate) fn watched(&self, layout: &Layout) -> WatchedLimits {
        let resident_bytes = self.limits.memory_bytes.saturating_mul(2);
        WatchedLimits { quota: self.quota, resident_bytes, layout: layout.clone() }
    }

    /// The program that connects a sandbox with a loopback of its own, or what to do about its absence.
    pub(crate) fn uplink(&self) -> Result<PathBuf, &'static str> {
        if self.has_namespaces() { uplink::find() } else { Err("Use bubblewrap or a container") }
    }
}

/// For one process and its descendants.
pub(crate) struct Confinement {
    pub(crate) policy: Policy,
    pub(crate) access: Access,
    pub(crate) writable: Vec<PathBuf>,
    pub(crate) network: Network,
    pub(crate) outside: Layout,
    /// The same folders, as commands see them.
    pub(crate) inside: Layout,
    /// The root, in place of this machine's.
    pub(crate) image: Option<Arc<Mounted>>,
    /// What a program in an image is lent of this machine.
    pub(crate) lent: Lent,
    /// The network namespace of another sandbox in the same image, to use in place of a new one.
    pub(crate) joins: Option<PathBuf>,
}
