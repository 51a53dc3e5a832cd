//! One hook event, from the host's bytes to its reply, whatever goes wrong between.

use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use checkrein::Governor;

use crate::{Host, json};

/// The largest payload that is read.
const MOST_MIB: u64 = 256;

/// What a hook process prints. It exits with 0, the one status that means the same to every host, unless it `fails`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The host's protocol.
    pub stdout: String,
    /// For the person, in hosts that show it.
    pub stderr: String,
    /// Whether to exit with 1, for a host that shows stderr only then.
    pub fails: bool,
}

/// Answers the event on `input`. A payload that cannot be read, or a bug here, warns the person and holds nothing up.
pub fn hook(host: &dyn Host, governor: &Governor, input: impl Read) -> Reply {
    let answered = panic::catch_unwind(AssertUnwindSafe(|| {
        let mut bytes = Vec::with_capacity(8 * 1024);
        input.take((MOST_MIB << 20) + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        if bytes.len() as u64 > MOST_MIB << 20 {
            return Err(format!("its payload is over {MOST_MIB} MiB"));
        }
        let payload = String::from_utf8_lossy(&bytes);
        let answer = host.answer(governor, &json::mend(payload.trim_start_matches('\u{feff}')));
        answer.map_err(|error| format!("its payload is not what {} sends ({error})", host.name()))
    }));
    answered.unwrap_or_else(|_| Err("checkrein has a bug".to_owned())).unwrap_or_else(|cause| {
        host.warn(&format!("checkrein could not guard this event: {cause}. Run `checkrein doctor`."))
    })
}

/// The folder that a payload names, or else the one that the host started this process in.
pub(crate) fn folder(named: Option<&Path>) -> PathBuf {
    named.and_then(|named| std::path::absolute(named).ok()).or_else(|| std::env::current_dir().ok()).unwrap_or_default()
}
