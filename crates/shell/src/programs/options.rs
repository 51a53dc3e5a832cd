//! How programs are spelled: their other names, the options that take a value, and synonyms.

/// The name that stands for a program and its variants.
pub fn family(name: &str) -> &str {
    let name = name.strip_suffix(".exe").unwrap_or(name);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "pypy" | "py" => "python",
        "pip" => "pip",
        "nodejs" => "node",
        "py.test" => "pytest",
        "egrep" | "fgrep" | "zgrep" | "ggrep" => "grep",
        "gawk" | "mawk" | "nawk" => "awk",
        "gsed" => "sed",
        "gtar" | "bsdtar" => "tar",
        "gtimeout" => "timeout",
        _ => name,
    }
}

/// The options that take a value, once `verb` has been seen as the first operand. See `Args::take_options` for the
/// marks; a lone `-` says that the program has no clusters, as in `go test -race`.
pub fn valued(program: &str, verb: &str) -> &'static str {
    match (program, verb) {
        ("git", "") => "C c git-dir work-tree namespace",
        ("git", "commit") => "m F C c t S? u? message file author date reuse-message template fixup squash trailer",
        ("git", "push") => "o push-option repo receive-pack",
        ("git", "merge" | "tag" | "stash" | "notes") => "m F message file",
        ("git", "checkout" | "switch") => "b B c C orphan create force-create",
        ("git", "rebase") => "x s X exec onto strategy",
        ("git", "restore") => "s source",
        ("git", "am") => "p C directory exclude include",
        ("git", "clean") => "e exclude",
        ("git", "clone") => "b c o j branch config origin depth filter jobs reference",
        ("git", "apply") => "p C directory exclude include",
        ("git", "grep") => "e f A B C m",
        ("git", "log" | "show" | "diff" | "blame") => {
            "n S G L U? grep author since until after before max-count output"
        }
        ("gh" | "glab", _) => {
            "R b t F f X H q B l a m repo body title body-file field raw-field method header jq json template base \
             label assignee input notes hostname"
        }
        ("npm", _) => "w C workspace prefix registry tag cache omit include loglevel userconfig install-strategy",
        ("pnpm" | "yarn" | "bun", _) => {
            "F C filter filter-prod include exclude from dir cwd registry reporter tag store-dir network-timeout"
        }
        ("pip" | "uv" | "pipx" | "pipenv", _) => {
            "r c e i f t p requirement requirements constraint editable index-url extra-index-url find-links target \
             prefix root python python-version platform proxy timeout retries cache-dir trusted-host no-binary \
             only-binary upgrade-strategy progress-bar config-settings root-user-action log src report directory \
             project package group extra optional index default-index branch tag rev marker script"
        }
        ("turbo" | "lerna", _) => "F filter scope ignore concurrency cwd",
        ("just", _) => "d f working-directory justfile",
        ("task", _) => "d t dir taskfile",
        ("ninja", _) => "C f j",
        ("mvn" | "mvnw", _) => "f s T D P pl file settings projects",
        ("gradle" | "gradlew", _) => "p x D P project-dir exclude-task tests",
        ("swift", _) => "c package-path filter",
        ("poetry" | "pdm", _) => "G E C P project group extras source python directory platform",
        ("conda" | "mamba" | "micromamba", _) => "n p c name prefix channel file",
        ("cargo", _) => {
            "p F j Z C package features manifest-path target target-dir rename registry path git branch tag rev \
             version root exclude config color profile bin test example jobs"
        }
        ("go", _) => "- C tags modfile o run count timeout",
        ("gem" | "bundle" | "composer" | "dotnet", _) => "v s d version source group working-dir",
        ("kubectl" | "helm" | "oc", _) => "n f l o c namespace filename selector output container context kubeconfig",
        ("docker" | "podman", "rm" | "rmi" | "system" | "volume" | "image" | "container" | "logs" | "exec") => "",
        ("docker" | "podman" | "docker-compose", _) => "H f p e context host file project-name env env-file name",
        ("aws" | "gcloud" | "az", _) => "profile region endpoint-url output query project zone subscription",
        ("terraform" | "tofu" | "find" | "java", _) => "-",
        ("openssl", _) => "- in out key keyout",
        ("gpg" | "age", _) => "o r u output recipient",
        ("make", _) => "C f I o W j? l? O? directory file",
        ("pytest", _) => "k m c p n o W r",
        ("cc" | "gcc" | "g++" | "clang" | "clang++" | "rustc", _) => "- o",
        ("curl", _) => {
            "X d F T H o u A e b c D K m w x r E C Y y z U request data data-raw data-binary data-urlencode data-ascii \
             json form form-string upload-file header output output-dir user user-agent referer cookie cookie-jar \
             dump-header config max-time connect-timeout write-out proxy range cert key cacert retry retry-delay url \
             resolve unix-socket oauth2-bearer max-redirs limit-rate"
        }
        ("wget", _) => {
            "O o P i t T U e output-document output-file directory-prefix input-file tries timeout header user-agent \
             post-data post-file method body-data body-file user password"
        }
        ("http" | "https" | "xh", _) => "a o auth output session timeout",
        ("grep", _) => {
            "e f m A B C d D regexp file max-count after-context before-context context include exclude exclude-dir"
        }
        ("rg" | "ag", _) => {
            "e f m A B C g t T r j M d regexp file max-count after-context before-context context glob iglob type \
             type-not replace max-depth max-columns color sort"
        }
        ("sed", _) => "e f l i? expression file",
        ("awk", _) => "F v f i e file assign field-separator include source",
        ("jq" | "yq", _) => "f from-file indent",
        ("head" | "tail", _) => "n c s lines bytes pid",
        ("cut", _) => "d f c b delimiter fields characters bytes",
        ("sort" | "shuf", _) => "k t o S T key field-separator output",
        ("uniq", _) => "f s w",
        ("join" | "paste" | "column", _) => "d t s? 1 2 j a o e c",
        ("od" | "xxd" | "hexdump" | "strings", _) => "A N j t l s n g w?",
        ("nl" | "fold" | "fmt" | "base64" | "expand" | "shasum", _) => "b w v a t n",
        ("diff" | "cmp", _) => "U C x I W exclude label",
        ("iconv", _) => "f t o from-code to-code output",
        ("bat" | "shellcheck", _) => "l r e f s S language line-range exclude format shell severity",
        ("touch", _) => "d t r date reference",
        ("truncate" | "shred" | "fallocate", _) => "s r n l size reference length",
        ("mkdir" | "mkfifo", _) => "m mode",
        ("cp" | "mv" | "ln" | "install", _) => "t S m o g target-directory suffix mode owner group",
        ("rsync", _) => "e f rsh filter exclude include exclude-from include-from files-from chmod chown port",
        ("scp", _) => "P i o F J l c",
        ("tar", _) => "f C T X I file directory files-from exclude-from exclude strip-components transform",
        ("zip" | "unzip", _) => "d P x",
        ("patch", _) => "p i d o r F strip input directory output fuzz",
        ("python", _) => "c! m! W X",
        ("node" | "tsx" | "ts-node", _) => "e p r eval print require import loader input-type env-file",
        ("ruby", _) => "e r I C i? F? 0?",
        ("perl", _) => "e E I M? m? i? F? C? x?",
        ("php", _) => "r d f",
        ("sd", _) => "f n flags max-replacements",
        ("read", _) => "p d n N t u",
        _ => "",
    }
}

/// The long options that a program lets one cut short. Where one starts another, as `force` does, both are listed.
pub fn abbreviable(program: &str, verb: &str) -> &'static str {
    match (program, verb) {
        ("git", "commit") => "all allow-empty amend author file message no-edit no-gpg-sign no-verbose no-verify",
        ("git", "push") => {
            "all delete dry-run follow-tags force force-if-includes force-with-lease mirror no-verify prune tags"
        }
        ("git", "reset") => "hard keep merge mixed soft",
        ("git", "merge" | "rebase" | "pull") => "abort force-rebase force interactive no-verify no-verify-signatures",
        ("git", "branch" | "tag") => "delete force format move",
        ("git", "add" | "rm" | "mv" | "clean" | "checkout" | "restore") => "all cached dry-run force staged worktree",
        ("rm" | "chmod" | "chown" | "chgrp", _) => "force recursive reference",
        ("cp" | "mv" | "ln" | "install", _) => "archive force no-clobber recursive symbolic target-directory",
        ("sed", _) => "expression file in-place",
        ("sort", _) => "output",
        ("tee", _) => "append",
        _ => "",
    }
}

/// The one name that stands for all spellings of an option.
pub fn long_name<'a>(program: &str, verb: &str, name: &'a str) -> &'a str {
    let synonyms = match (program, verb) {
        ("git", "commit") => "n=no-verify a=all m=message F=file s=signoff S=gpg-sign",
        ("git", "push") => "f=force n=dry-run d=delete u=set-upstream",
        ("git", "add") => "f=force n=dry-run A=all u=update p=patch",
        ("git", "branch" | "tag") => "f=force d=delete m=move",
        ("git", "rebase") => "i=interactive",
        ("git", "restore") => "S=staged W=worktree s=source",
        ("git", _) => "f=force n=dry-run",
        ("rm" | "cp" | "mv" | "ln" | "chmod" | "chown" | "grep", _) => "r=recursive R=recursive f=force",
        ("sed", _) => "i=in-place",
        ("curl", _) => "X=request d=data k=insecure o=output H=header F=form T=upload-file",
        ("gh" | "glab", _) => "X=method R=repo d=delete-branch",
        ("npm" | "pnpm" | "yarn" | "bun", _) => "g=global D=save-dev dev=save-dev f=force",
        ("pg_restore", _) => "c=clean",
        ("gcloud", _) => "r=recursive R=recursive",
        ("pip" | "uv", _) => "U=upgrade r=requirement e=editable",
        ("cargo", _) => "p=package r=release F=features all=workspace",
        ("kubectl" | "helm" | "oc", _) => "n=namespace f=filename o=output A=all-namespaces",
        ("docker" | "podman" | "docker-compose", _) => "f=force a=all v=volumes",
        _ => "",
    };
    let mut pairs = synonyms.split_ascii_whitespace().filter_map(|pair| pair.split_once('='));
    pairs.find(|(short, _)| *short == name).map_or(name, |(_, long)| long)
}

/// How many of a program's first operands choose what it does. Where none do, they are all alike.
pub fn subcommand_depth(program: &str) -> usize {
    match program {
        "gh" | "glab" | "aws" | "gcloud" | "az" => 2,
        "rm" | "cp" | "mv" | "cat" | "chmod" | "chown" | "touch" | "tee" | "kill" | "dd" => 0,
        "make" | "just" | "rake" | "mvn" | "mvnw" | "gradle" | "gradlew" | "pytest" | "curl" | "wget" => 0,
        _ => 1,
    }
}

/// Whether its operands are files, once `verb` has been seen as the first.
pub fn takes_files(program: &str, verb: &str) -> bool {
    matches!(
        (program, verb),
        ("rm" | "cp" | "mv" | "cat" | "chmod" | "chown", _) | ("git", "add" | "rm" | "checkout" | "restore" | "clean")
    )
}

/// The operands, with a short form of the subcommand written out.
pub fn subcommand<'a>(program: &str, operands: &[&'a str]) -> Vec<&'a str> {
    let (verb, rest) = match (program, operands) {
        ("npm" | "pnpm" | "yarn" | "bun", ["run" | "run-script", script, rest @ ..]) => (*script, rest),
        ("npm" | "pnpm" | "bun", ["i", rest @ ..]) | ("npm", ["add" | "in", rest @ ..]) => ("install", rest),
        ("npm" | "pnpm" | "cargo", ["t", rest @ ..]) => ("test", rest),
        ("cargo", ["b", rest @ ..]) => ("build", rest),
        _ => return operands.to_vec(),
    };
    [&[verb], rest].concat()
}
