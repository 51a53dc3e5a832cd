//! The clients of databases, and the scripts that they are given.

use super::Call;
use crate::args::among;
use crate::shell::Shell;

pub fn is_database(program: &str) -> bool {
    let clients = "psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb sqlcmd sqlplus usql cockroach \
                   clickhouse clickhouse-client cqlsh snowsql bq turso mongo mongosh redis-cli valkey-cli";
    among(program, clients)
}

/// What a client reads from files, whether by an option or as its input.
pub fn scripts(shell: &mut Shell, call: &Call<'_>) -> Option<String> {
    let reads_sql = |word: &str| among(word, "execute dbshell db:execute");
    if !is_database(call.program) && !call.args.operands.iter().take(3).any(|word| reads_sql(word)) {
        return None;
    }
    let named = call.words.iter().filter_map(|word| word.rsplit(['=', ' ']).next());
    let files: Vec<_> = named.filter(|word| word.ends_with(".sql")).filter_map(|file| shell.load(file)).collect();
    Some(shell.input(call.context).into_iter().chain(files).collect::<Vec<_>>().join(";\n"))
}
