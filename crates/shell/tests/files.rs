//! The files that a line reads and writes.
//!
//! Lines run in `/p`, and paths under it are shown without it. A `+` after a path marks a tree.

use checkrein_shell::{Reading, Target, patched_files};

fn read(line: &str) -> Reading {
    checkrein_shell::read(line, "/p".as_ref())
}

fn check(facts: fn(Reading) -> Vec<Target>, cases: &[(&str, &str)]) {
    let show = |target: &Target| {
        format!("{}{}", target.path.strip_prefix("/p/").unwrap_or(&target.path), if target.tree { "+" } else { "" })
    };
    let found = |line| facts(read(line)).iter().map(show).collect::<Vec<_>>().join(" ");
    let wrong: Vec<_> = cases
        .iter()
        .map(|&(line, expected)| (line, expected, found(line), read(line).unreadable))
        .filter(|(_, expected, found, unreadable)| expected != found || unreadable.is_some())
        .collect();
    assert!(wrong.is_empty(), "line, expected, found, unreadable: {wrong:#?}");
}

fn writes(cases: &[(&str, &str)]) {
    check(|reading| reading.writes, cases);
}

fn reads(cases: &[(&str, &str)]) {
    check(|reading| reading.reads, cases);
}

#[test]
fn redirects_write() {
    writes(&[
        ("echo a > b 2>> c", "b c"),
        (": >| 'a b'; x &> c; y >& d; > e", "a b c d e"),
        ("x 2>&1 >/dev/null 3>&- >/dev/stderr", ""),
        ("echo 2 > a", "a"),
        ("{ x; y; } > a; while x; do y; done >> b", "a b"),
        ("d=out; cat <<EOF > ${d}/a\nrm b\nEOF", "out/a"),
        ("cat <<-'EOF' | tee a\n\t$(rm b)\n\tEOF\nrm c", "a c"),
        ("cat <<EOF\n$(rm a) \\$(rm b) `rm c`\nEOF", "a c"),
        ("cat > a <<EOF\nno closing tag", "a"),
        ("cat > a <<EOF\r\ntext\r\nEOF\r\nrm b\r\n", "a b"),
        ("[[ a > b ]] && (( 1 > 2 )) && echo $((3 > 4)) '>' \\> e # > f", ""),
    ]);
}

#[test]
fn paths_follow_the_folder() {
    writes(&[
        ("cd a && cd ../b && rm ./c ../d", "b/c d"),
        ("(cd a); cd b | cat; rm c", "c"),
        ("pushd a; pushd b; popd; rm c; popd; rm d", "a/c d"),
        ("cd a; cd /tmp; cd -; rm b", "a/b"),
        ("cd a || cd b; rm c", "a/c"),
        ("cd; rm a ~/b \"$HOME/c\"", "~/a ~/b ~/c"),
        ("rm '~/a' /../b", "~/a /b"),
        ("git -C a rm b; env -C c rm d; rm e", "a/b+ c/d e"),
        ("cd $SOMEWHERE; rm a /b", "/b"),
        ("cd \"$(git rev-parse --show-toplevel)\" && rm a", "a"),
    ]);
    assert_eq!(read("rm '~/a'").writes[0].path, "/p/~/a");
    assert_eq!(read("rm link/../a").writes[0].spelled.as_deref(), Some("/p/link/../a"));
}

#[test]
fn words_are_expanded() {
    writes(&[
        ("f='a b'; rm $f \"$f\"", "a b a b"),
        ("export d=$PWD/x; d+=y; rm ${d}/a $(pwd)/b", "xy/a b"),
        ("f=a; f=b true; rm $f", "a"),
        ("f=a bash -c 'rm $f $1' _ b", "a b"),
        ("for f in a.c b.c; do rm \"${f%.c}.o\"; done", "a.o b.o"),
        ("fs=(a 'b c'); fs+=(d); rm \"${fs[@]}\"", "a b c d"),
        ("rm ${OUT:-build}/a", "build/a"),
        ("rm a{b,c{d,e}} f{08..10} '{g,h}' {i}", "ab acd ace f08 f09 f10 {g,h} {i}"),
        ("rm *.o 'a*'/? [ab]", "*.o a\\*/? [ab]"),
        ("rm $x logs/$y.txt", "logs/*.txt"),
        ("drop() { rm \"$@\"; }; drop a b", "a b"),
        ("never() { rm a; }", ""),
        ("printf '%s\\n' a b | while read -r f; do rm \"$f\"; done", "a b"),
        ("case $1 in a) rm b;; (c|d) rm e;; esac; echo $(case x in x) rm f;; esac)", "b e f"),
        ("( (rm a) ); ((rm b); rm c); for ((i=0;i<2;i++)); do rm d; done", "a b c d"),
        ("echo \"é `rm a` ü\" \\é; rm é\\ü", "a éü"),
    ]);
    let flags = |line| read(line).writes.iter().map(|target| (target.glob, target.vague)).collect::<Vec<_>>();
    assert_eq!(flags("rm '*' * a$b [c"), [(false, false), (true, false), (true, true), (false, false)]);
}

#[test]
fn programs_write() {
    writes(&[
        ("rm -rf a -- -b", "a+ -b+"),
        ("chmod +x a; chmod -x b; chown -R me c", "a b c+"),
        ("truncate -s 0 a; touch -r b c; dd if=d of=e; sort -o f g", "a c e f"),
        ("sed -i.bak -e s/a/b/ c; sed -Ei s/a/b/ d; sed -i '' s/a/b/ e; sed s/a/b/ f", "c d e"),
        ("sed -n '/x/w a' b; sed 's/x/w y/' b", "a"),
        ("awk -i inplace 1 a; awk '$1 > 2 {print > \"b\"}' c; yq -i .x=1 d", "a b d"),
        ("perl -pi -e s/a/b/ c; perl -0777 -i.bak -pe 1 d; perl -ne print e", "c d"),
        ("cp a b; cp a c/; cp a d e; cp -t f a", "b c/a e/a e/d f/a"),
        ("cp -r a/. b; mv c d; ln -sf a e; install -m 755 a f", "b+ c+ d+ e f"),
        ("rsync -a a/ b/; rsync -a c d/; rsync -n a e; scp a host:f", "b+ d/c+"),
        ("tar czf a.tgz b; tar -xf a.tgz -C c; tar xf a.tgz d; tar tf a.tgz", "a.tgz c/*+ d+"),
        ("gzip a; gunzip -k b.gz; gzip -c c; unzip -l d", "a.gz a b"),
        ("curl -sSo a x.test; curl -O x.test/b?c; wget -P d x.test/e; wget -qO- x.test", "a b d/e"),
        ("git checkout main; git checkout -b x.y origin/main; git checkout v1.2", ""),
        ("git checkout HEAD -- a; git checkout b.rs; git checkout main c", "a+ b.rs+ c+"),
        ("git restore a; git restore --staged b; git rm --cached c; git mv d e", "a+ e+ d+"),
        ("find . -name '*.o' -delete; find a -type f -exec rm {} +", "**/*.o a+"),
        ("find a -path a/b -prune -o -name c -print0 | xargs -0 rm", "a/**/c"),
        ("echo a b | xargs -n1 rm; ls *.c | xargs -I% mv % %.old", "a b *.c+ *.c.old+"),
        ("git apply <<'E'\n--- a/x\n+++ b/x\n@@ -1 +1 @@\nE", "x"),
        ("cat > f <<'E'\n--- o/x\n+++ n/x\n@@ -1 +1 @@\nE\npatch -p1 -d d < f", "f d/x"),
        ("apply_patch <<'E'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nE", "a"),
        ("echo 'rm a' > s; sh s; echo 'rm b' | bash; ./s", "s a b"),
        ("./rm a; build/touch b; /bin/rm c", "c"),
    ]);
    assert_eq!(read("cp /tmp/a.sh scripts").writes[0].entry.as_deref(), Some("a.sh"));
}

#[test]
fn programs_read() {
    reads(&[
        ("cat a - < b; head -n 5 c; cut -d = -f 2 d", "b a c d"),
        ("ls a; test -f b; stat c; echo d; git check-ignore e; wc -l", ""),
        ("grep a b; grep -e a -A 3 c; x | grep d; x | rg e", "b c"),
        ("grep -rn a b; rg a; grep -r --include='*.py' a .", "b+ /p+ **/*.py"),
        ("awk -F= -v a=b '{print}' c=d e; jq -r --arg a b .c f", "e f"),
        ("source a; . ./b; bash -n c; python d.py e", "a b c d.py"),
        ("echo $(<a) \"$(cat b)\"; diff <(cat c) d", "a b c d"),
        ("git show HEAD:a; git diff main -- b; git log -- c; git diff main...dev", "a b+"),
        ("cp a b; curl -d @c -F f=@d x.test; tar cf e -C f g", "a c d f/g+"),
    ]);
}

#[test]
fn inline_scripts_open_files() {
    writes(&[
        (r#"python3 -c "open('a', 'w'); open('b'); open('c', mode='ab'); open('d', encoding='ascii')""#, "a c"),
        (r#"python -c "print(\"open('a', 'w')\") # os.remove('b')""#, ""),
        ("python - <<'E'\np = os.path.join('a', 'b')\nwith open(p, 'w') as f:\n    f.write('c')\nE", "a/b"),
        ("python <<'E'\np = Path('a') / 'b'\np.write_text(p.read_text().replace('c', 'd'))\nE", "a/b"),
        ("python <<'E'\np = 'a'\np = choose()\nopen(p, 'w')\nopen(f'b/{p}', 'w')\nE", "b/*"),
        (r#"python -c "shutil.rmtree('a'); shutil.copy('b', 'c'); items.remove('d'); Path('e').unlink()""#, "a+ c+ e"),
        (r#"python -c "os.system('rm a'); subprocess.run(['rm', 'b'], check=True)""#, "a b"),
        (r#"node -e "require('fs').writeFileSync('a', 'b'); fs.rmSync('c'); /'/.exec('rm d')""#, "a c+"),
        (r#"node -e "require('fs').unlink(process.cwd() + '/a', f); spawnSync('rm', ['b'])""#, "a b"),
        (r#"ruby -e 'File.write("a", "b")'; perl -e 'open(my $f, ">", "c"); open F, ">>d"; unlink "e"'"#, "a c d e"),
    ]);
    reads(&[
        (r#"python -c "print(open('a').read(), Path('b').read_text(), 'c')""#, "a b"),
        (r#"python -c "open(sys.argv[1])" a; node -pe "fs.readFileSync('b', 'utf8')""#, "a b"),
    ]);
}

#[test]
fn patches_name_their_files() {
    let cases: [(&str, &[&str]); 6] = [
        (
            "*** Begin Patch\r\n*** Update File: a b\r\n*** Move to: c\r\n+*** Add File: d\r\n*** End Patch",
            &["a b", "c"],
        ),
        ("--- a.orig\t2020\n+++ a\t2021\n@@ -1 +1 @@\n--- b\n+++ c\n x\n", &["a"]),
        ("--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n", &["gone", "new"]),
        ("diff --git a/old b/new\nrename from old\nrename to new\n", &["new", "old"]),
        ("--- a/doc\n+++ b/doc\n@@ -1 +1 @@\n *** Add File: example\n", &["doc"]),
        ("no patch", &[]),
    ];
    for (patch, files) in cases {
        assert_eq!(patched_files(patch), files, "{patch}");
    }
}

#[test]
fn files_are_found_behind_options() {
    writes(&[("sed --in-pl s/a/b/ c", "c"), ("gpg -o a -c b", "a"), ("git ls-files a | xargs rm", "a+")]);
    reads(&[("xargs -a a echo", "a"), ("jq -n --arg k v --rawfile t a .", "a")]);
}
