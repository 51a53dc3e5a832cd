//! The services beside the makers' own that a command's variables may point at: Azure, Bedrock, OpenRouter and Ollama.

use std::env;

/// The endpoint of Azure's own SDKs.
pub const AZURE_ENDPOINT: &str = "AZURE_OPENAI_ENDPOINT";
/// Those with no usual value. Ollama's has one, but a server that the command starts would listen on `OLLAMA_HOST`.
const IF_SET: [&str; 6] = [
    AZURE_ENDPOINT,
    "AZURE_API_BASE",
    "AZURE_AI_API_BASE",
    "ANTHROPIC_FOUNDRY_BASE_URL",
    "OLLAMA_API_BASE",
    "OLLAMA_BASE_URL",
];
const OPENROUTER: [&str; 2] = ["OPENROUTER_BASE_URL", "OPENROUTER_API_BASE"];
/// That of AWS's own SDKs. boto3 will not send a Bedrock API key to a plain HTTP address, such as the proxy's.
const AWS_SDKS: &str = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME";
const BEDROCK: [&str; 3] = [AWS_SDKS, "ANTHROPIC_BEDROCK_BASE_URL", "AWS_BEDROCK_RUNTIME_ENDPOINT"];
const BEDROCK_KEY: &str = "AWS_BEARER_TOKEN_BEDROCK";

/// A variable's value, unless it is blank.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Each variable to route, with the URL that its readers would use without checkrein.
pub fn urls() -> Vec<(&'static str, String)> {
    let usual = |name, url: Option<String>| Some((name, variable(name).or(url)?));
    let set = IF_SET.map(|name| usual(name, None));
    let openrouter = OPENROUTER.map(|name| usual(name, Some("https://openrouter.ai/api/v1".to_owned())));
    let ollama = variable("OLLAMA_HOST").map(|host| ("OLLAMA_HOST", ollama_url(&host)));
    let bedrock = BEDROCK.map(|name| Some((name, bedrock_url(name)?)));
    set.into_iter().chain(openrouter).chain([ollama]).chain(bedrock).flatten().collect()
}

/// Which requests to Bedrock are not routed and why, if the command seems to use it.
pub fn why_not_bedrock() -> Option<String> {
    let has_url = BEDROCK.into_iter().any(|name| variable(name).is_some());
    let is_chosen = variable("CLAUDE_CODE_USE_BEDROCK").is_some_and(|flag| !["0", "false"].contains(&flag.as_str()));
    let why = match variable(BEDROCK_KEY) {
        None if has_url || is_chosen => {
            format!("are not governed, since AWS's signature covers their address. Use a key in {BEDROCK_KEY}")
        }
        Some(_) if BEDROCK.into_iter().all(|name| bedrock_url(name).is_none()) && !has_url => {
            "are not governed, since their region is not known. Set AWS_REGION".to_owned()
        }
        Some(_) if bedrock_url(AWS_SDKS).is_none() => {
            "by AWS's own SDKs are not governed, since boto3 sends its key only over HTTPS".to_owned()
        }
        _ => return None,
    };
    Some(format!("Requests to Bedrock {why}."))
}

/// The URL behind one of Bedrock's variables, if its readers can be routed.
fn bedrock_url(name: &str) -> Option<String> {
    variable(BEDROCK_KEY)?;
    if name == AWS_SDKS {
        return variable(name).filter(|url| url.starts_with("http://"));
    }
    let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
    variable(name).or(region.map(|region| format!("https://bedrock-runtime.{region}.amazonaws.com")))
}

/// `OLLAMA_HOST` may leave out its scheme, and then its host or its port.
fn ollama_url(given: &str) -> String {
    if given.contains("://") {
        return given.to_owned();
    }
    let (address, path) = given.split_at(given.find('/').unwrap_or(given.len()));
    let (host, port) = address.rsplit_once(':').filter(|_| !address.ends_with(']')).unwrap_or((address, "11434"));
    format!("http://{}:{port}{path}", if host.is_empty() { "127.0.0.1" } else { host })
}

#[cfg(test)]
mod tests {
    #[test]
    fn ollamas_host_is_completed_as_its_clients_do() {
        for (given, url) in [
            ("gpu", "http://gpu:11434"),
            (":5000", "http://127.0.0.1:5000"),
            ("[::1]/llm", "http://[::1]:11434/llm"),
            ("https://gpu", "https://gpu"),
        ] {
            assert_eq!(super::ollama_url(given), url);
        }
    }
}
