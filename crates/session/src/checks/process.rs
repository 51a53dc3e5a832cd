//! Runs a program that may hang, print for ever, or leave children behind.

use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use checkrein_core::Excerpt;
use checkrein_core::units::clocked;

/// How many bytes are kept of the end of its output, where programs say what was wrong.
const MOST_KEPT: usize = 450;
const POLL: Duration = Duration::from_millis(2);
/// How long to wait for output that a child outside its process group holds open.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Its exit status and the end of its output; or why it has none.
pub(super) fn run(command: &mut Command, input: &str, timeout: Duration) -> Result<(i32, String), String> {
    let name = command.get_program().display().to_string();
    let (mut child, output) = start(command, input).map_err(|error| format!("{name} did not start ({error})"))?;
    let began = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && began.elapsed() < timeout {
        thread::sleep(POLL);
    }
    let status = child.try_wait().ok().flatten();
    end(&mut child);
    let status = status.ok_or_else(|| format!("it was ended after {}", clocked(timeout)))?;
    let code = status.code().ok_or_else(|| format!("it ended with {status}"))?;
    Ok((code, output.recv_timeout(LAST_WORDS).unwrap_or_default()))
}

fn start(command: &mut Command, input: &str) -> io::Result<(Child, mpsc::Receiver<String>)> {
    // A file, unlike a pipe, does not wait for the program to read it.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (reader, writer) = io::pipe()?;
    let child = command.stdin(stdin).stdout(writer.try_clone()?).stderr(writer).spawn();
    // The pipe ends only once this process has let go of it too.
    command.stdout(io::stderr()).stderr(io::stderr());
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(tail(reader)));
    Ok((child?, receiver))
}

fn tail(mut output: impl Read) -> String {
    // More is read than is kept, so that a secret at the cut is still known for one.
    let (mut kept, mut chunk) = (Vec::new(), [0; 8192]);
    while let Ok(count @ 1..) = output.read(&mut chunk) {
        kept.extend(chunk.iter().take(count));
        kept.drain(..kept.len().saturating_sub(4 * MOST_KEPT));
    }
    let text = Excerpt::from(String::from_utf8_lossy(&kept).trim());
    text.get(text.ceil_char_boundary(text.len().saturating_sub(MOST_KEPT))..).unwrap_or_default().to_owned()
}

/// Ends it with all that it has started.
fn end(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    #[cfg(windows)]
    if matches!(child.try_wait(), Ok(None)) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    }
    let _ = child.kill();
    let _ = child.wait();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    #[test]
    fn a_program_that_never_ends_is_ended() {
        assert!(run(&mut shell("yes"), "", POLL).unwrap_err().starts_with("it was ended after"));
    }

    #[test]
    fn the_end_of_its_output_comes_back_though_it_leaves_a_child_behind() {
        let line = "sleep 600 & seq 100000; cat; exit 3";
        let (status, output) = run(&mut shell(line), "given", Duration::from_mins(1)).unwrap();
        assert_eq!((status, output.len()), (3, MOST_KEPT));
        assert!(output.ends_with("100000\ngiven"));
    }
}
