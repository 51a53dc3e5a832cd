//! The signs by which a server shows that it runs its models itself, so that nobody bills for them.
#![expect(clippy::indexing_slicing, reason = "a JSON value gives null for what it lacks")]

use serde_json::Value;

use crate::message::items;

/// What a response shows of the program that served it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Nothing.
    #[default]
    Unknown,
    /// A server that people run for themselves, but that paid hosts run too: vLLM.
    MaybeLocal,
    /// A server for one's own machine: Ollama, llama.cpp or LM Studio.
    Local,
    /// It was passed on from elsewhere, whatever else it shows.
    Remote,
}

impl Origin {
    /// The signs in a response, or in one event of a stream.
    pub(crate) fn of(response: &Value) -> Self {
        let print = response["system_fingerprint"].as_str().unwrap_or_default();
        let model = response["model"].as_str().unwrap_or_default();
        let is_llama_cpp = response["timings"]["predicted_n"].is_number();
        let is_lm_studio = !print.is_empty() && print == model;
        if is_cloud(model) || response["remote_host"].is_string() || response["provider"].is_string() {
            Self::Remote
        } else if print == "fp_ollama" || is_llama_cpp || is_lm_studio {
            Self::Local
        } else if print.starts_with("vllm-") || response.get("kv_transfer_params").is_some() {
            Self::MaybeLocal
        } else {
            Self::Unknown
        }
    }
}

/// Whether Ollama runs the model of this name on its own servers, for a fee.
pub fn is_cloud(model: &str) -> bool {
    model.split_once(':').is_some_and(|(_, tag)| tag.split([':', '-']).any(|word| word == "cloud"))
}

/// Whether a name is written as those of models for download are: with a tag, a size or a file's ending.
pub fn is_named_as_a_download(model: &str) -> bool {
    let is_size = |word: &str| word.strip_suffix(['b', 'B', 'm', 'M']).is_some_and(|size| size.parse::<f32>().is_ok());
    let has_tag = model.split_once(':').is_some_and(|(name, _)| name != "ft");
    has_tag || model.ends_with(".gguf") || model.split(['-', '_', '/']).any(is_size)
}

/// Whether a server's answer to `GET /v1/models` says that it runs `model` itself.
pub fn is_listed_as_local(list: &[u8], model: &str) -> bool {
    let list = crate::json::value(list).unwrap_or_default();
    let is_local = |entry: &Value| {
        let is_it = entry["id"].as_str().is_some_and(|id| id == model || id.strip_suffix(":latest") == Some(model));
        match entry["owned_by"].as_str() {
            // It answers to any name.
            Some("llamacpp") => true,
            // Ollama, LM Studio and vLLM.
            Some("library" | "organization_owner" | "vllm") => is_it,
            _ => false,
        }
    };
    !is_cloud(model) && items(&list["data"]).iter().any(is_local)
}
