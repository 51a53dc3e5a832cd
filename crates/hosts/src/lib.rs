//! The hook protocols, settings and transcripts of coding agents.
