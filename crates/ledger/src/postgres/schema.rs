//! Makes the tables, brings them up to date, and keeps their size bounded.

use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use super::failure::Failure;
use crate::store::{KEEP_BYTES, KEEP_FOR, TIDY_EVERY};

/// The nth takes the schema to version n. One that has been released is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];

/// The advisory lock makes racing processes take turns. Its number is arbitrary.
const PREPARE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '4s';
    SELECT pg_advisory_xact_lock(7163375912487183214);
    CREATE TABLE IF NOT EXISTS checkrein_schema (version integer NOT NULL, tidied timestamptz NOT NULL DEFAULT now());
    INSERT INTO checkrein_schema SELECT 0 WHERE NOT EXISTS (SELECT FROM checkrein_schema)";

pub(super) async fn migrate(client: &Client) -> Result<(), Failure> {
    if version(client).await? == MIGRATIONS.len() {
        return Ok(());
    }
    client.batch_execute(PREPARE).await?;
    for migration in MIGRATIONS.iter().skip(version(client).await?) {
        client.batch_execute(&format!("{migration}; UPDATE checkrein_schema SET version = version + 1")).await?;
    }
    Ok(client.batch_execute("COMMIT").await?)
}

async fn version(client: &Client) -> Result<usize, Failure> {
    let version: i32 = match client.query_typed_one("SELECT version FROM checkrein_schema", &[]).await {
        Err(error) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => 0,
        row => row?.try_get(0)?,
    };
    let known = MIGRATIONS.len();
    usize::try_from(version).ok().filter(|version| *version <= known).ok_or_else(|| {
        Failure::Other(format!(
            "its tables are of version {version}, and this checkrein knows up to {known}; upgrade it"
        ))
    })
}

/// Changes a row for the one process whose turn it is to tidy.
pub(super) fn take_turn_to_tidy() -> String {
    format!("UPDATE checkrein_schema SET tidied = now() WHERE tidied < {}", ago(TIDY_EVERY))
}

/// Removes the old records, then the oldest until the rest fit. A session goes with its last run, unless it is in use.
pub(super) fn tidy() -> String {
    let (old, idle) = (ago(KEEP_FOR), ago(TIDY_EVERY));
    format!(
        "WITH doomed AS (
            SELECT session, run
            FROM (SELECT session, run, written, sum(bytes) OVER (ORDER BY written DESC) AS total FROM checkrein_runs) runs
            WHERE written < {old} OR (total > {KEEP_BYTES} AND written < {idle})
        ), ended AS (
            DELETE FROM checkrein_sessions WHERE (name, run) IN (SELECT * FROM doomed) AND used < {idle} RETURNING name
        )
        DELETE FROM checkrein_lines lines USING doomed, checkrein_sessions sessions
        WHERE (lines.session, lines.run) = (doomed.session, doomed.run) AND sessions.name = lines.session
            AND (lines.run < sessions.run OR sessions.name IN (SELECT name FROM ended));
        DELETE FROM checkrein_accounts WHERE used < {old}"
    )
}

fn ago(time: std::time::Duration) -> String {
    format!("now() - interval '{} seconds'", time.as_secs())
}
