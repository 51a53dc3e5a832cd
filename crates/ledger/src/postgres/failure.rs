//! Why the database gave no answer.

use deadpool::managed::PoolError;
use tokio_postgres::error::SqlState;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{}", describe(.0))]
    Database(#[from] tokio_postgres::Error),
    #[error("no answer in time")]
    Timeout,
    #[error("{0}")]
    Other(String),
}

impl From<PoolError<Self>> for Failure {
    fn from(error: PoolError<Self>) -> Self {
        if let PoolError::Backend(failure) = error { failure } else { Self::Other(error.to_string()) }
    }
}

impl Failure {
    pub fn is_slow(&self) -> bool {
        match self {
            Self::Database(error) => error.code() == Some(&SqlState::QUERY_CANCELED),
            other => matches!(other, Self::Timeout),
        }
    }
}

/// The driver's error, with its cause. Of the server's, only the message: its details may quote a row.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
