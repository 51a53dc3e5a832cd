//! Three `checkrein proxy` processes share one budget in a real PostgreSQL, while one is killed and the database crashes.
//!
//! `FLEET_TRIALS` sets the number of seeded trials. Each waits half a minute for the killed proxy's holds to lapse.
//! `CHECKREIN_BIN` may give the full path of a faster build.
#![cfg(all(feature = "postgres", target_os = "linux"))]
#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "tests")]
#![expect(dead_code, reason = "the harnesses of the proxy and the ledger have more than is needed here")]

#[path = "../../../proxy/tests/proxy/http.rs"]
mod http;
#[path = "../../../proxy/tests/proxy/provider.rs"]
mod provider;
#[path = "../../../ledger/tests/ledger/server.rs"]
mod server;
#[path = "../../../proxy/tests/proxy/trial.rs"]
mod trial;

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, RwLock, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use checkrein_core::Money;

use crate::http::Message;
use crate::provider::{Api, Provider, Turn};
use crate::server::Server;
use crate::trial::{CUTS, pick};

const SETTINGS: &str = "[budget]\nsteps = 100000\n[stuck]\nmode = \"observe\"\n\
    [prices.mock]\ninput = 2\ncache_write = 2\ncache_write_long = 2\noutput = 10\n";
/// Trials side by side, each lane with a database of its own.
const LANES: u64 = 20;

fn checkrein(folder: &Path, ledger: &str) -> Command {
    let mut command = Command::new(env::var_os("CHECKREIN_BIN").unwrap_or(env!("CARGO_BIN_EXE_checkrein").into()));
    command.current_dir(folder).env("CHECKREIN_LEDGER", ledger).env("CHECKREIN_HOME", folder.join("home"));
    command
}

struct Gateway {
    process: Child,
    address: String,
}

impl Gateway {
    fn start(folder: &Path, ledger: &str, provider: &Provider, limit: Money) -> Self {
        let mut proxy = checkrein(folder, ledger);
        proxy.args(["proxy", "--listen", "0", "--cost", &limit.usd().to_string()]);
        proxy.args(["--upstream", &format!("http://{}", provider.address)]);
        let mut process = proxy.stderr(Stdio::piped()).spawn().unwrap();
        let (mut said, mut first) = (BufReader::new(process.stderr.take().unwrap()), String::new());
        said.read_line(&mut first).unwrap();
        thread::spawn(move || io::copy(&mut said, &mut io::sink()));
        let address = first.split_once("http://").and_then(|(_, rest)| rest.split_once(';'));
        assert!(address.is_some(), "{first}");
        Self { process, address: address.unwrap().0.to_owned() }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

/// Returns the share of its limit that the run was billed.
fn trial(seed: u64, database: &mut Server) -> f64 {
    let (agents, cuts) = (64 >> (seed % 7), CUTS[seed as usize % CUTS.len()]);
    // What was in flight at a fault is charged in full, so the limit must be large beside that.
    let limit = Money((600 + 30 * agents + pick(seed, "limit", 200)) * 1_000_000);
    let (kill_at, crash_at) = (pick(seed, "kill", 60) as usize, pick(seed, "crash", 60) as usize);
    let (arrived, arrivals) = mpsc::channel();
    let provider = Provider::new(move |number, request| {
        let _ = arrived.send(number);
        trial::turn(seed, cuts, number, request)
    });
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("checkrein.toml"), SETTINGS).unwrap();
    let fleet =
        RwLock::new(Vec::from([(); 3].map(|()| Gateway::start(folder.path(), &database.url, &provider, limit))));

    let key = format!("authorization: Bearer key-{seed}");
    let work = |agent| {
        trial::work(seed, agent, trial::cap(seed, agent).or(Some(1000)), |line, tries, body| {
            let fleet = fleet.read().unwrap();
            let gateway = &fleet[pick(seed, (agent, body.len(), tries), fleet.len() as u64) as usize];
            http::open(&gateway.address, line, &["x-checkrein-run: one", &key, tries], body)
        });
    };
    thread::scope(|scope| {
        (0..agents).for_each(|agent| drop(scope.spawn(move || work(agent))));
        for number in arrivals
            .iter()
            .filter(|number| [kill_at, crash_at].contains(number))
            .take(1 + usize::from(kill_at != crash_at))
        {
            if number == kill_at {
                fleet.write().unwrap().pop();
            }
            if number == crash_at {
                database.does("restart");
            }
        }
    });

    drop(fleet);
    // A busy machine's database may not answer in time.
    let list = || checkrein(folder.path(), &database.url).args(["runs", "--format", "json"]).output().unwrap();
    let listed = (0..10).map(|_| list()).find(|listed| listed.status.success()).unwrap_or_else(list);
    assert!(listed.status.success(), "seed {seed}: {listed:?}");
    let listed: serde_json::Value = serde_json::from_slice(&listed.stdout).unwrap();
    let is_own = |run: &&serde_json::Value| run["project"].as_str() == folder.path().to_str();
    let own: Vec<_> = listed["runs"].as_array().unwrap().iter().filter(is_own).collect();
    let billed = provider.log.lock().map(|log| log.input * 2_000 + log.output * 10_000).unwrap();
    assert_eq!((own.len(), own[0]["stopped"].as_str()), (1, Some("cost")), "seed {seed}");
    let (charged, share) = (Money::from_usd(own[0]["cost_usd"].as_f64().unwrap()).0, billed as f64 / limit.0 as f64);
    println!("seed {seed}: {agents} agents, {cuts:?}, billed {share:.4} of {limit}, charged {}", Money(charged));
    assert!(billed <= charged && charged <= limit.0, "seed {seed}: billed {billed}, charged {charged}, limit {limit}");
    assert!(charged >= limit.0 / 10 * 9, "seed {seed}: stopped at {charged} of {limit}");
    share
}

#[test]
fn a_fleet_never_passes_the_limit_and_can_use_most_of_it() {
    let trials: u64 = env::var("FLEET_TRIALS").map_or(1, |count| count.parse().unwrap());
    let lane = |first| {
        let mut database = Server::start();
        (first..trials)
            .step_by(LANES as usize)
            .map(|seed| (CUTS[seed as usize % CUTS.len()], trial(seed, &mut database)))
            .collect::<Vec<_>>()
    };
    let shares: Vec<_> = thread::scope(|scope| {
        let lanes: Vec<_> = (0..trials.min(LANES)).map(|first| scope.spawn(move || lane(first))).collect();
        lanes.into_iter().flat_map(|lane| lane.join().unwrap()).collect()
    });
    for cuts in CUTS {
        trial::sum_up(cuts, shares.iter().filter(|(kind, _)| *kind == cuts).map(|(_, share)| *share).collect());
    }
}

#[test]
fn an_answer_outlasts_the_database_but_a_forbidden_call_does_not() {
    const RULES: &str = "## keep\n- category: forbidden\n- check: writes(\"release.sh\")\n\nKeep it.\n";
    let (database, folder) = (Arc::new(Mutex::new(Server::start())), tempfile::tempdir().unwrap());
    let (url, stopped) = (database.lock().unwrap().url.clone(), Arc::downgrade(&database));
    let provider = Provider::new(move |number, _| {
        stopped.upgrade().unwrap().lock().unwrap().does("stop");
        Turn::runs(["cat notes.md", "rm release.sh"][number])
    });
    fs::write(folder.path().join("checkrein.toml"), SETTINGS).unwrap();
    fs::write(folder.path().join("agent-rules.md"), RULES).unwrap();
    let gateway = Gateway::start(folder.path(), &url, &provider, Money::DOLLAR);
    let body = Api::Chat.request(false, Some(1000), "Fix it.", &[]).to_string();
    for (passes, tokens) in [(true, 30), (false, 60)] {
        let open =
            http::open(&gateway.address, "POST /v1/chat/completions", &["x-checkrein-run: one"], body.as_bytes());
        let response = Message::read(&open);
        assert_eq!((response.status(), response.text().contains("\"bash\"")), (200, passes), "{}", response.text());
        database.lock().unwrap().does("start");
        let shown = (0..100).find_map(|_| {
            thread::sleep(Duration::from_millis(100));
            let shown = checkrein(folder.path(), &url).args(["show", "--format", "json"]).output().unwrap();
            serde_json::from_slice::<serde_json::Value>(&shown.stdout).ok().filter(|run| run["tokens"] == tokens)
        });
        let shown = shown.unwrap();
        assert!(shown["steps"] == 1 && shown["caveats"].to_string().contains("The ledger was down"), "{shown}");
    }
}
