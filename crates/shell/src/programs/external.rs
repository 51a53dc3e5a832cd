//! Commands that act outside the workspace for good.

use super::{Call, copies, requests};
use crate::args::{Args, among};

const GH_CHANGES: &str = "create new comment note edit update close reopen merge review approve ready delete lock \
                          unlock transfer upload fork rename archive run rerun cancel enable disable set add remove";
const CLOUD_CHANGES: &str = "create delete update put deploy send publish terminate start stop reboot run invoke \
                             modify attach detach set add remove register deregister";

/// A short name for the command, if it is one.
pub fn name(call: &Call<'_>) -> Option<String> {
    let (program, args) = (call.program, &call.args);
    let verbs = match program {
        "curl" | "wget" | "http" | "https" | "xh" => return requests::external(call),
        "mail" | "mailx" | "sendmail" | "mutt" | "msmtp" | "swaks" => {
            return (!call.words.is_empty()).then(|| program.to_owned());
        }
        "scp" | "rsync" => {
            let host = copies::remote_host(args.operands.last().filter(|_| args.operands.len() > 1)?)?;
            return (!requests::is_local(host)).then(|| program.to_owned());
        }
        "gh" | "glab" | "aws" | "gcloud" | "az" => "",
        "git" => "push send-email",
        "npm" | "pnpm" | "yarn" | "bun" => "publish unpublish deprecate",
        "cargo" | "poetry" | "uv" | "hatch" | "flit" | "pdm" | "gradle" | "vsce" => "publish yank",
        "twine" | "gem" | "maturin" => "upload push yank publish",
        "docker" | "podman" => "push",
        "kubectl" | "oc" => {
            "apply create delete patch replace scale rollout set label annotate drain cordon expose run"
        }
        "helm" => "install upgrade uninstall delete rollback push",
        "terraform" | "tofu" | "terragrunt" | "pulumi" => "apply destroy up",
        "mvn" | "fly" | "flyctl" | "vercel" | "netlify" | "wrangler" | "firebase" | "serverless" | "cdk" | "sam" => {
            "deploy destroy publish"
        }
        _ => return None,
    };
    let words = match (program, args.operand(0), args.operand(1)) {
        _ if stays_local(args) => return None,
        ("gh" | "glab", "api", _) => return api_method(args).map(|method| format!("{program} api -X {method}")),
        ("gh" | "glab", noun, verb)
            if among(verb, GH_CHANGES) && !among(noun, "config alias extension auth search") =>
        {
            2
        }
        ("aws", "s3", "rm" | "mb" | "rb" | "mv") => 2,
        ("aws", "s3", "cp" | "sync") if args.operand(3).starts_with("s3://") => 2,
        ("aws" | "gcloud" | "az", service, _) if !among(service, "s3 configure config auth account") => {
            let changes = |word: &str| among(word.split('-').next().unwrap_or(word), CLOUD_CHANGES);
            args.operands_from(1).take(3).position(changes)? + 2
        }
        ("vercel", "", _) if args.has("prod") => 0,
        (_, "rollout", "status" | "history") => return None,
        (_, verb, _) if among(verb, verbs) => 1,
        _ => return None,
    };
    Some([program].into_iter().chain(args.operands_from(0).take(words)).collect::<Vec<_>>().join(" "))
}

fn stays_local(args: &Args<'_>) -> bool {
    let url = args.value("endpoint-url registry");
    url.is_some_and(|url| url.contains("://") && requests::is_local(requests::host(url)))
}

fn api_method(args: &Args<'_>) -> Option<&'static str> {
    const FIELDS: &str = "f F field raw-field input";
    if args.operand(1) == "graphql" {
        return args.values(FIELDS).any(|field| field.contains("mutation")).then_some("POST");
    }
    requests::changing(args.value("X method").or(args.has(FIELDS).then_some("POST"))?)
}
