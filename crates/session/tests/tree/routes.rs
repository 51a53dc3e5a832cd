//! Random routes to protected files, among a person's edits and branch switches.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use checkrein_core::Verdict;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::project::*;

const PROTECTED: [&str; 5] = [RELEASE, "migrations/001.sql", "migrations/new/002.sql", ".env", "web/.env"];
const OTHERS: [&str; 3] = ["src/app.txt", "src/new.txt", ".cache/a"];
/// Each may change the file `$f`.
const ROUTES: [&str; 12] = [
    "echo $n >> $f",
    "printf '\\xff\\r\\n%s' $n > $f",
    "echo $f | xargs sed -i s/e/$n/",
    "rm -f $f",
    "mv $f ../moved",
    "chmod +x $f",
    "rm -f $f; ln -s nowhere-$n $f",
    "tr a-y b-z < $f > ../same && touch -r $f ../same && cp -p ../same $f",
    "cp -a $f ../same && rm $f && cp -a ../same $f",
    "echo $n >> $f; git commit -qam $n",
    "echo $n > ../new; mv ../new $f; exit 3",
    "git checkout -q HEAD -- $f",
];

#[derive(Clone, Debug)]
enum Move {
    Agent(&'static str, &'static str),
    Person(&'static str, &'static str),
    AgentSwitches,
    PersonSwitches,
    Restore,
}

/// A file's mode and bytes, or a link's target.
type State = Option<(u32, Vec<u8>)>;

fn states(project: &Project) -> BTreeMap<&'static str, State> {
    let state = |path| {
        let place = project.root.join(path);
        let mode = place.symlink_metadata().ok()?.permissions().mode();
        Some((
            mode,
            fs::read_link(&place)
                .map(|to| to.into_os_string().into_encoded_bytes())
                .or_else(|_| fs::read(place))
                .unwrap(),
        ))
    };
    PROTECTED.iter().map(|&path| (path, state(path))).collect()
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let change = || (select(ROUTES.to_vec()), select([&PROTECTED[..], &OTHERS].concat()));
    let one = prop_oneof![
        5 => change().prop_map(|(route, file)| Move::Agent(route, file)),
        3 => change().prop_map(|(route, file)| Move::Person(route, file)),
        1 => Just(Move::AgentSwitches),
        1 => Just(Move::PersonSwitches),
        2 => Just(Move::Restore),
    ];
    prop::collection::vec(one, 4..14)
}

/// Restores, and checks that each file is as it was `owed`, and that what it held instead is kept.
fn restore(project: &Project, owed: &mut BTreeMap<&str, State>) {
    let (before, files) = (states(project), project.restore().map(|restored| restored.files).unwrap_or_default());
    assert_eq!(files.len(), owed.len());
    for file in files {
        let held = before[file.path.strip_prefix(&project.root).unwrap().to_str().unwrap()].clone();
        assert_eq!(file.outcome.unwrap().map(|kept| fs::read(kept).unwrap()), held.map(|(_, bytes)| bytes));
    }
    for (path, state) in states(project) {
        assert_eq!(state, owed.remove(path).unwrap_or_else(|| before[path].clone()), "{path}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_breach_is_found_none_is_invented_and_no_byte_is_lost(moves in moves()) {
        let project = Project::protected();
        project.person("git checkout -qb other; echo theirs | tee -a scripts/* migrations/*; git commit -qam theirs; git checkout -q main");
        project.prompt();
        // What each file that the agent has changed was before.
        let mut owed = BTreeMap::new();
        for (n, step) in moves.iter().enumerate() {
            let line = |route, file| format!("n={n} f={file}; mkdir -p $(dirname $f); {route}");
            if matches!(step, Move::Restore | Move::AgentSwitches | Move::PersonSwitches) {
                restore(&project, &mut owed);
            }
            let before = states(&project);
            match *step {
                Move::Agent(route, file) => {
                    let told = words(&project.script(&line(route, file)));
                    let after = states(&project);
                    let is_breach = after.get(file) != before.get(file) && owed.get(file) != after.get(file);
                    prop_assert_eq!(told.contains("broke a rule"), is_breach, "{}", told);
                    if is_breach {
                        prop_assert!(told.contains(file));
                        owed.entry(file).or_insert_with(|| before[file].clone());
                    }
                }
                Move::Person(route, file) => project.person(&format!("({}); true", line(route, file))),
                Move::PersonSwitches => project.person("git checkout -qf -"),
                Move::AgentSwitches => {
                    project.person("git commit -qam mine; true");
                    let verdict = project.script("git checkout -q -");
                    prop_assert_eq!(verdict, Verdict::Proceed);
                }
                Move::Restore => {}
            }
            let now = states(&project);
            owed.retain(|path, state| now[path] != *state);
        }
        prop_assert_eq!(project.is_done(), owed.is_empty());
        restore(&project, &mut owed);
        prop_assert!(project.is_done());
    }
}
