//! libpq's `sslmode`, on rustls.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone)]
pub(super) struct Tls {
    mode: Mode,
    /// The file of trusted roots. With none, `verify-full` trusts the system's.
    roots: Option<PathBuf>,
    /// The files of the client's certificate and key.
    identity: Option<(String, String)>,
}

impl Tls {
    pub fn new(
        mode: Option<String>,
        roots: Option<String>,
        identity: Option<(String, String)>,
    ) -> Result<Self, String> {
        let is_system = roots.as_deref() == Some("system");
        let mode = match mode.as_deref().unwrap_or(if is_system { "verify-full" } else { "prefer" }) {
            "disable" => Mode::Disable,
            "allow" | "prefer" => Mode::Prefer,
            "require" => Mode::Require,
            "verify-ca" => Mode::VerifyCa,
            "verify-full" => Mode::VerifyFull,
            _ => return Err("sslmode must be disable, allow, prefer, require, verify-ca or verify-full".to_owned()),
        };
        let usual = || Some(std::env::home_dir()?.join(".postgresql/root.crt")).filter(|path| path.exists());
        let roots = roots.map(PathBuf::from).or_else(usual).filter(|_| !is_system && mode >= Mode::Require);
        // Anyone can get a certificate from the system's roots, so without the name it proves nothing.
        if mode != Mode::VerifyFull && (is_system || (mode == Mode::VerifyCa && roots.is_none())) {
            return Err("use sslmode=verify-full, or name a file of roots with sslrootcert".to_owned());
        }
        Ok(Self { mode, roots, identity })
    }

    pub fn mode(&self) -> SslMode {
        match self.mode {
            Mode::Disable => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            _ => SslMode::Require,
        }
    }

    /// Reads the files each time, so that a renewed certificate needs no restart.
    pub fn connector(&self) -> Result<MakeRustlsConnect, String> {
        let checks_name = self.mode == Mode::VerifyFull;
        let trusted = match &self.roots {
            Some(file) => Some(certificates(file.clone())?),
            None => checks_name.then(|| rustls_native_certs::load_native_certs().certs),
        };
        #[expect(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and the other provider is a large C build"
        )]
        let provider = ring::default_provider();
        let verifier = Verifier { trusted, checks_name, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions();
        let builder = builder.map_err(|error| error.to_string())?.dangerous();
        let builder = builder.with_custom_certificate_verifier(Arc::new(verifier));
        let Some((certificate, file)) = &self.identity else {
            return Ok(MakeRustlsConnect::new(builder.with_no_client_auth()));
        };
        let key = PrivateKeyDer::from_pem_file(file).map_err(|error| format!("{file}: {error}"))?;
        let config = builder.with_client_auth_cert(certificates(certificate.into())?, key);
        config.map(MakeRustlsConnect::new).map_err(|error| format!("{certificate}: {error}"))
    }
}

fn certificates(file: PathBuf) -> Result<Vec<CertificateDer<'static>>, String> {
    CertificateDer::pem_file_iter(&file)
        .and_then(Iterator::collect)
        .map_err(|error| format!("{}: {error}", file.display()))
}

#[derive(Debug)]
struct Verifier {
    /// With none, the connection is encrypted but the server may be anyone.
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        // A self-signed server is often given as its own root.
        if let Some(trusted) = self.trusted.as_ref().filter(|trusted| !trusted.contains(certificate)) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, chain, now, self.algorithms.all)?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
