//! A host makes a certificate for one game, and a joiner trusts only the one that its invite names.

use std::io;
use std::sync::Arc;

use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use quinn::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use quinn::rustls::{self, DigitallySignedStruct, SignatureScheme};
use quinn::{ClientConfig, ServerConfig};

pub(super) const SERVER_NAME: &str = "bsm";

/// With the certificate's fingerprint.
pub(super) fn server() -> io::Result<(ServerConfig, [u8; 32])> {
    let made = rcgen::generate_simple_self_signed([SERVER_NAME.into()]).map_err(io::Error::other)?;
    let (certificate, key) = (made.cert.der(), PrivatePkcs8KeyDer::from(made.signing_key.serialize_der()));
    let config =
        ServerConfig::with_single_cert(vec![certificate.clone()], key.into()).map_err(io::Error::other)?;
    Ok((config, blake3::hash(certificate).into()))
}

pub(super) fn client(fingerprint: [u8; 32]) -> io::Result<ClientConfig> {
    #[allow(deprecated, reason = "the host has the same provider, through quinn")]
    let provider = Arc::new(crypto::ring::default_provider());
    let pinned = Pinned { fingerprint, algorithms: provider.signature_verification_algorithms };
    let tls = rustls::ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])
        .map_err(io::Error::other)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(pinned))
        .with_no_client_auth();
    Ok(ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).map_err(io::Error::other)?)))
}

#[derive(Debug)]
struct Pinned {
    fingerprint: [u8; 32],
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if blake3::hash(certificate) == self.fingerprint {
            return Ok(ServerCertVerified::assertion());
        }
        Err(rustls::Error::General(
            "this is not the host that made the invite, or it has begun a new game".into(),
        ))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
