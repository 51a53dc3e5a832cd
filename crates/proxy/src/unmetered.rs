//! What the proxy cannot govern in full: a request whose cost is not seen, and one that cannot be edited.

use checkrein_core::{Unbounded, one_line};
use checkrein_models::Pricing;
use checkrein_session::Session;

use crate::exchange::Exchange;
use crate::reply::Refusal;
use crate::route;

const SIGNED: &str = "A request with AWS's signature cannot be edited, so it gets no output cap and no notes. \
    With a Bedrock API key (AWS_BEARER_TOKEN_BEDROCK) it would.";

impl Exchange<'_> {
    /// The refusal of a request that can spend without bound, unless the project lists its kind.
    pub fn forbidden(&self, session: &Session) -> Option<Refusal> {
        let Pricing::Unmetered(Some(kind)) = self.request.terms.pricing else { return None };
        (!session.policy().allow_unmetered.contains(&kind)).then(|| self.refusal(kind))
    }

    /// Tells the person what is not governed of the request. If that is its cost, it counts as a step.
    pub fn disclose(&self, session: &mut Session) {
        let caveat = if let Pricing::Unmetered(_) = self.request.terms.pricing {
            // Its response is not read, so none is known to be the same as another.
            let response = format!("response {:x}", self.shared.accounts.new_id());
            let _ = session.said(&self.caller.agent, &self.endpoint_name(), &response);
            format!(
                "{} is not metered. Each request is a step, and what it costs is not counted.",
                self.endpoint_name()
            )
        } else if route::signer(&self.head.headers).is_some() {
            SIGNED.to_owned()
        } else {
            return;
        };
        session.caveat(&caveat);
        self.shared.accounts.report(caveat);
    }

    fn refusal(&self, kind: Unbounded) -> Refusal {
        let why = format!(
            "{} can spend without bound, where no budget can follow, so it is not forwarded. \
            To let it through unmetered, put `allow_unmetered = [\"{}\"]` under [proxy] in checkrein.toml.",
            self.endpoint_name(),
            kind.name(),
        );
        // Many programs show an error's status and not its words.
        self.shared.accounts.report(why.clone());
        Refusal::new(403, why)
    }

    /// Its method and its path, with `*` for each id.
    fn endpoint_name(&self) -> String {
        let is_id = |part: &str| part.len() > 8 && part.bytes().any(|byte| byte.is_ascii_digit());
        let part = |part| match str::rsplit_once(part, ':') {
            _ if !is_id(part) => part.to_owned(),
            Some((_, verb)) if verb.bytes().all(|byte| byte.is_ascii_alphabetic()) => format!("*:{verb}"),
            _ => "*".to_owned(),
        };
        let path: Vec<_> = self.head.uri.path().split('/').map(part).collect();
        format!("{} {}", self.head.method, one_line(&path.join("/"), 100))
    }
}
