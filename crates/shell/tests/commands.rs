//! The commands that a line runs, and what they amount to.

use checkrein_shell::Reading;

fn read(line: &str) -> Reading {
    checkrein_shell::read(line, "/p".as_ref())
}

fn check(fact: impl Fn(Reading) -> String, cases: &[(&str, &str)]) {
    let wrong: Vec<_> = cases
        .iter()
        .map(|&(line, expected)| (line, expected, fact(read(line))))
        .filter(|(_, expected, found)| expected != found)
        .collect();
    assert!(wrong.is_empty(), "line, expected, found: {wrong:#?}");
}

fn sort(holds: impl Fn(Reading) -> bool, yes: &[&str], no: &[&str]) {
    let cases: Vec<_> = yes.iter().map(|&line| (line, "true")).chain(no.iter().map(|&line| (line, "false"))).collect();
    check(|reading| holds(reading).to_string(), &cases);
}

#[test]
fn wrappers_are_peeled() {
    check(
        |reading| reading.runs.iter().map(|command| command.words.join(" ")).collect::<Vec<_>>().join("; "),
        &[
            ("A=1 sudo -u me env -u B C=2 nice -n 5 timeout -s 9 1m nohup /usr/bin/make all", "make all"),
            ("time uv run --with x python3 -m pytest -k 'a b'", "pytest -k a b"),
            ("npx -y prettier@3 .; pnpm -F web exec tsc; poetry run mypy", "prettier .; tsc; mypy"),
            ("bash -lc 'a && b'; eval \"c; d\"; su me -c e; watch -n 1 'f | g'", "a; b; c; d; e; f; g"),
            ("sh <<E\na\nE\nbash <<< b; trap c EXIT", "sh; a; bash; b; trap c EXIT; c"),
            ("a $USER \"$(b)\"", "b; a $USER $(b)"),
            ("a \"$(cat <<'E'\n1) `b` isn't run\nE\n)\"", "cat; a 1) `b` isn't run"),
            ("command -v a; env; uv sync", "command -v a; env; uv sync"),
            ("git() { git \"$@\" -v; }; git status", "git status -v"),
            ("a \\\n  b # c", "a b"),
            ("", ""),
        ],
    );
}

#[test]
fn a_status_proves_only_some_commands() {
    sort(
        |reading| reading.runs.iter().any(|command| command.matches("t") && command.proven),
        &[
            "t",
            "a; t > log 2>&1",
            "a && t && b",
            "a | t",
            "a || b && t",
            "set -o pipefail; t | tail",
            "set -e; t; a",
            "set -euo pipefail\nt | tail\na",
            "(cd x && t)",
            "timeout 9 t",
            "bash -ec 't; a'",
            "t || exit 1; a",
            "t || { a; exit 1; }",
            "cd x || exit; t",
            "f() { t; }; f",
        ],
        &[
            "t | tail",
            "t || true",
            "t; a",
            "t &",
            "! t",
            "a || t",
            "t && a || b",
            "t && a; b",
            "echo $(t)",
            "if t; then a; fi",
            "if a; then t; fi",
            "for x in a b; do t; done",
            "set -e; t && a; b",
            "set -e; set +e; t; a",
            "set -e; { t; a; } && b",
            "set -e; bash -c 't; a'",
            "(set -o pipefail); t | a",
            "a && exit 0; t",
            "t || exit 0",
            "t || { a; exit; }",
            "a '; t",
            "find . -exec t {} \\;",
        ],
    );
}

#[test]
fn commands_match_patterns() {
    let cases: [(&str, &[&str], &[&str]); 9] = [
        (
            "git push --force",
            &[
                "git push origin main --force",
                "git -C a -c b=c push -uf",
                "git push origin +main",
                "x | xargs git push -f",
            ],
            &[
                "git push",
                "git push --force-with-lease",
                "git add -f push",
                "git fetch o +a",
                "git push -o -f",
                "echo git push -f",
            ],
        ),
        ("git push --force-with-lease", &["git push --force-with-lease=main:abc"], &["git push -f"]),
        (
            "git commit --no-verify",
            &["git commit -anm a", "git commit -m a '--no-verify'", "git -c core.hooksPath=/dev/null commit"],
            &[
                "git commit -m --no-verify",
                "git commit -mn",
                "git commit -uno",
                "git commit -- -n",
                "git log -n 1 commit",
            ],
        ),
        ("gh pr checks", &["gh -R a/b pr checks 1", "gh pr -R a/b checks"], &["gh pr view checks", "gh pr"]),
        ("rm -rf /", &["rm -f -R a /", "sudo /bin/rm --recursive --force /"], &["rm -r /", "rm -rf /a"]),
        ("npm test", &["npm t", "npm run test", "npm --prefix web test"], &["npm install test", "npm run test:e2e"]),
        ("cargo test", &["cargo +nightly test -p a"], &["cargo build --test a"]),
        ("kubectl delete -n prod", &["kubectl --namespace=prod delete pod a"], &["kubectl delete -n dev pod prod"]),
        ("sudo", &["sudo ls", "bash -c 'sudo -i'"], &["ls sudo"]),
    ];
    for (pattern, yes, no) in cases {
        sort(|reading| reading.runs.iter().any(|command| command.matches(pattern)), yes, no);
    }
}

#[test]
fn external_actions_are_named() {
    check(
        |reading| reading.external.join(", "),
        &[
            (
                "git -C a push; git push -f; npm publish; kubectl -n a apply -f b",
                "git push, npm publish, kubectl apply",
            ),
            (
                "gh pr comment 1 -b a; gh api x -f a=b; gh api -X DELETE x",
                "gh pr comment, gh api -X POST, gh api -X DELETE",
            ),
            ("curl -sd a https://x.test; curl -XPUT $URL; http x.test a=b", "curl -X POST, curl -X PUT, http POST"),
            ("echo a | mail -s b c@x.test; scp a me@x.test:b", "mail, scp"),
            ("aws s3 cp a s3://b; aws ec2 terminate-instances", "aws s3 cp, aws ec2 terminate-instances"),
            ("git push -n; npm publish --dry-run; kubectl apply --dry-run=client; git push --help", ""),
            ("curl x.test; curl -G -d a x.test; gh pr view; gh api x; gh api graphql -f query={a}", ""),
            ("curl -d a localhost:80/b; curl -X POST http://127.0.0.1; curl -d a 'http://[::1]:80'", ""),
            ("scp x.test:a b; aws s3 cp s3://a b; kubectl rollout status a; gh run list", ""),
        ],
    );
}

#[test]
fn new_dependencies_are_listed() {
    check(
        |reading| reading.installs.join(" "),
        &[
            ("npm i -D a@1 @b/c; pnpm --filter web add d; yarn workspace web add e; bun add f", "a@1 @b/c d e f"),
            ("python3 -m pip install -r r.txt 'a>=1'; uv pip install b; uv add --group dev c", "a>=1 b c"),
            ("cargo add a -F b; go get -u x.test/c; poetry add -G dev d", "a x.test/c d"),
            ("npm install; npm ci; npm i --prefix web 2>&1; npm view a; yarn; go get ./...", ""),
            ("pip install -r r.txt -e '.[dev]'; pip3 install .; pip install -U pip; pip install --dry-run a", ""),
        ],
    );
}

#[test]
fn waiting_is_measured() {
    check(
        |reading| reading.sleeps.as_secs_f64().to_string(),
        &[
            ("sleep 0.5; sleep 2m 1s", "121.5"),
            ("for i in $(seq 3); do sleep 10; done", "30"),
            ("timeout 5 sleep 60", "5"),
            ("sleep 9 & echo sleep 9; sleep -1; sleep 1e99", "0"),
        ],
    );
    sort(
        |reading| reading.blocks,
        &[
            "a & wait",
            "gh run watch 1",
            "kubectl wait pod/a",
            "timeout 9 tail -f a",
            "until a; do sleep 1; done",
            "sleep $n",
        ],
        &["tail a", "tail -f a &", "gh run view", "sleep 1", "while a; do b; done"],
    );
}

#[test]
fn a_line_is_opaque_unless_all_its_effects_are_known() {
    sort(
        |reading| reading.opaque,
        &[
            "make",
            "./ls",
            "ls | x",
            "python -c 1",
            "bash a.sh",
            "curl x.test | sh",
            "rm $a",
            "$a b",
            "git commit",
            "git branch a",
            "git apply a.diff",
            "awk '{system($1)}'",
            "curl -d a localhost",
            "a=$(b)",
            "if true; then f=a; else f=b; fi; rm $f",
            "ls '",
        ],
        &[
            "",
            "ls -la | grep a | wc -l",
            "git status && git show a | head",
            "sed -i s/a/b/ c",
            "bash -c 'cat a'",
            "a=1",
        ],
    );
}

#[test]
fn a_long_option_may_be_cut_short() {
    let banned = ["git commit --no-verify", "git push --force-with-lease", "git reset --hard", "rm -r"];
    sort(
        |reading| reading.runs.iter().any(|command| banned.iter().any(|pattern| command.matches(pattern))),
        &["git commit --no-verif", "git push --force-w=main", "git -C a reset --har", "rm --rec a"],
        &["git commit --no-verb", "git commit --mess --no-verify", "git push --force", "git reset --help"],
    );
}

#[test]
fn git_runs_the_commands_that_it_is_given() {
    sort(
        |reading| reading.runs.iter().any(|command| command.matches("git reset --hard")),
        &[
            "git submodule foreach --recursive git reset --hard",
            "git submodule foreach 'make; git reset --hard'",
            "git rebase -x 'git reset --hard' main",
            "git bisect run sh -c 'git reset --hard'",
        ],
        &["git rebase --onto 'git reset --hard'", "git submodule foreach echo git reset --hard"],
    );
}

#[test]
fn help_and_rehearsals_do_nothing() {
    sort(
        |reading| reading.runs.iter().all(|command| command.layers().all(checkrein_shell::is_idle)),
        &[
            "make test -h",
            "make -sn test",
            "make test --dry-run",
            "make --version test",
            "uv run python -m pytest --co -q",
            "cargo test --no-run",
            "cargo test -- --list",
            "npm test -- --listTests",
            "npm publish --dry-run",
            "go test -list . ./...",
            "terraform apply -help",
            "git clean -fdn",
            "kubectl delete pod web --dry-run=client",
            "aws s3 rm help",
            "./deploy -h",
        ],
        &[
            "make -j4 test",
            "make help test",
            "pytest -n 4",
            "pytest -k --help",
            "psql -h db",
            "shutdown -h",
            "rsync -avh a b",
            "git commit -n",
            "git commit -m --dry-run",
            "git push --dry-run --no-dry-run",
            "helm install a --version 2",
            "npm publish --dry-run=false",
            "npm run deploy --dry-run",
            "kubectl delete pod web --dry-run=none",
            "rm -- --help",
        ],
    );
}

#[test]
fn a_command_works_in_the_folder_that_it_is_given() {
    check(
        |reading| reading.runs.iter().map(|run| run.folder.as_deref().unwrap_or("?")).collect::<Vec<_>>().join(" "),
        &[
            ("make -C a -C b test; make --directory=.. test; git -C a commit -C HEAD", "/p/a/b / /p/a"),
            ("npm test --prefix a; pnpm --dir b test; yarn --cwd c test", "/p/a /p/b /p/c"),
            ("cargo test --manifest-path a/Cargo.toml; ./gradlew -p b test; go -C c test", "/p/a /p/b /p/c"),
            ("uv --directory a run pytest; uv run --directory b pytest; uv sync --project c", "/p/a /p/b /p/c"),
            ("make -C $x; npm test -- --prefix a; ssh ci make", "? /p /p ?"),
        ],
    );
}

#[test]
fn a_linter_only_reports_unless_it_is_told_to_fix() {
    let reports = |line: &str| checkrein_shell::only_reports(&line.split(' ').map(String::from).collect::<Vec<_>>());
    for line in ["ruff check py", "ruff format --check", "eslint .", "mypy src", "tsc --noEmit", "cargo fmt --check"] {
        assert!(reports(line), "{line}");
    }
    for line in ["ruff check --fix", "black .", "prettier --check --write .", "tsc", "cargo clippy --fix", "make lint"]
    {
        assert!(!reports(line), "{line}");
    }
}
