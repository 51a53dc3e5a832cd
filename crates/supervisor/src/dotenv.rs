//! A base URL in a `.env` file. A program that loads the file keeps the proxy's URL, so the proxy must go there for it.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use checkrein_proxy::{BASE_URL_VARIABLES, Error, Rival, Upstreams};

/// The names of the file, each before those that overrule it.
const FILES: [&str; 2] = [".env", ".env.local"];

/// Gives each provider that still has its maker's URL the one in the nearest file as a rival.
///
/// A URL that `is_exported` wins over the file, as it would without checkrein.
pub fn add_rivals(upstreams: &mut Upstreams, folder: &Path, is_exported: impl Fn(&str) -> bool) -> Result<(), Error> {
    let Some(folder) = folder.ancestors().find(|folder| FILES.iter().any(|name| folder.join(name).is_file())) else {
        return Ok(());
    };
    let read = |name| fs::read_to_string(folder.join(name)).map(|text| (name, text)).ok();
    let mut settings = BTreeMap::new();
    for (file, text) in FILES.into_iter().filter_map(read) {
        let lines = dotenvy::from_read_iter(text.trim_start_matches('\u{feff}').as_bytes()).flatten();
        settings.extend(lines.filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name, (value, file))));
    }
    // A key that is exported too does not show that the file was loaded.
    let is_only_here = |key: &&String| env::vars_os().all(|(_, value)| value != key.as_str());
    let keys: Vec<_> = settings.values().map(|(value, _)| value).filter(is_only_here).cloned().collect();
    for (variable, provider) in BASE_URL_VARIABLES {
        let Some((url, file)) = settings.get(*variable).filter(|_| !is_exported(variable)) else { continue };
        if upstreams.get(provider) == Upstreams::default().get(provider) {
            let place = format!("{variable} in {}", folder.join(file).display());
            let refusal = format!(
                "This request was not sent, since checkrein cannot tell whether it is meant for {place}. \
                 Export {variable}, with the URL that you mean, before `checkrein run`."
            );
            let rival = Rival { url: url.clone(), keys: keys.clone(), refusal };
            upstreams.add_rival(provider, rival).map_err(|_| Error::Upstream(place))?;
        }
    }
    Ok(())
}
