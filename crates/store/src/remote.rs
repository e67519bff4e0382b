//! Buckets, Hub datasets and web servers, through `object_store`.

use std::env;
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use object_store::aws::AmazonS3Builder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use rewardsmith_core::{Error, Result};
use serde::Deserialize;

use crate::Entry;
use crate::http::{ask_hub, block_on, causes, hub_endpoint, hub_token, install_tls};

pub(crate) struct Remote {
    /// The URL that keys are relative to, without a final slash.
    pub root: String,
    store: Box<dyn ObjectStore>,
    listing: Listing,
}

enum Listing {
    Bucket,
    Hub { tree: String },
    None,
}

fn is_set(names: &[&str]) -> bool {
    names.iter().any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

impl Remote {
    /// Returns the store and the key within it.
    pub fn open(url: &str) -> Result<(Self, String)> {
        install_tls();
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let (host, key) = rest.split_once('/').unwrap_or((rest, ""));
        if host.contains('@') || rest.contains(['?', '#']) {
            return Err(Error::input("a source's URL cannot hold a password, query or fragment")
                .hint("give credentials in the environment"));
        }
        let (mut root, mut key) = (format!("{scheme}://{host}"), key.trim_matches('/').to_owned());
        let retry = RetryConfig { max_retries: 6, retry_timeout: Duration::from_secs(120), ..RetryConfig::default() };
        let options = ClientOptions::new().with_allow_http(true).with_timeout(Duration::from_secs(600));
        let web = |url: String, options| {
            HttpBuilder::new().with_url(url).with_retry(retry.clone()).with_client_options(options).build()
        };
        // Without credentials in the environment, requests are anonymous: no metadata server is asked for any.
        let (store, listing): (Box<dyn ObjectStore>, _) = match scheme {
            "s3" => {
                let mut builder =
                    AmazonS3Builder::from_env().with_bucket_name(host).with_retry(retry).with_client_options(options);
                if !is_set(&[
                    "AWS_ACCESS_KEY_ID",
                    "AWS_WEB_IDENTITY_TOKEN_FILE",
                    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                    "AWS_SKIP_SIGNATURE",
                ]) {
                    builder = builder.with_skip_signature(true);
                }
                (Box::new(builder.build().map_err(failure)?), Listing::Bucket)
            }
            "gs" => {
                let mut builder = GoogleCloudStorageBuilder::from_env()
                    .with_bucket_name(host)
                    .with_retry(retry)
                    .with_client_options(options);
                if !is_set(&[
                    "GOOGLE_APPLICATION_CREDENTIALS",
                    "GOOGLE_SERVICE_ACCOUNT",
                    "GOOGLE_SERVICE_ACCOUNT_KEY",
                    "GOOGLE_SKIP_SIGNATURE",
                ]) {
                    builder = builder.with_skip_signature(true);
                }
                if let Ok(emulator) = env::var("STORAGE_EMULATOR_HOST") {
                    builder = builder.with_base_url(&if emulator.contains("://") {
                        emulator
                    } else {
                        format!("http://{emulator}")
                    });
                }
                (Box::new(builder.build().map_err(failure)?), Listing::Bucket)
            }
            "hf" => {
                let mut parts = key.splitn(3, '/');
                let (Some(owner), Some(name), "datasets") = (parts.next(), parts.next(), host) else {
                    return Err(Error::input(format!("`{url}` names no dataset"))
                        .hint("write `hf://datasets/OWNER/NAME[@REVISION][/FOLDER]`"));
                };
                root = format!("{root}/{owner}/{name}");
                let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
                let mut headers = reqwest::header::HeaderMap::new();
                if let Some(mut token) =
                    hub_token().and_then(|token| format!("Bearer {token}").parse::<reqwest::header::HeaderValue>().ok())
                {
                    token.set_sensitive(true);
                    headers.insert(reqwest::header::AUTHORIZATION, token);
                }
                let hub = hub_endpoint();
                let store = web(
                    format!("{hub}/datasets/{owner}/{name}/resolve/{revision}"),
                    options.with_default_headers(headers),
                );
                let listing = Listing::Hub { tree: format!("{hub}/api/datasets/{owner}/{name}/tree/{revision}") };
                key = parts.next().unwrap_or_default().to_owned();
                (Box::new(store.map_err(failure)?), listing)
            }
            "http" | "https" => {
                key = Path::from_url_path(&key).map_err(Error::input)?.to_string();
                (Box::new(web(root.clone(), options).map_err(failure)?), Listing::None)
            }
            _ => {
                return Err(Error::input(format!("`{scheme}://` sources are not supported"))
                    .hint("use a path, `gs://`, `s3://`, `hf://datasets/` or `https://`"));
            }
        };
        Ok((Self { root, store, listing }, key))
    }

    pub fn head(&self, key: &str) -> Result<Option<ObjectMeta>> {
        if key.is_empty() {
            return Ok(None);
        }
        let path = Path::parse(key).map_err(Error::input)?;
        block_on(async {
            match self.store.head(&path).await {
                Ok(meta) => Ok(Some(meta)),
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                Err(error) => Err(failure(error)),
            }
        })
    }

    pub fn get(&self, meta: &ObjectMeta, range: Range<u64>) -> Result<Bytes> {
        block_on(async {
            // A server that ignores ranges can still give whole files.
            let range = (range != (0..meta.size)).then(|| range.into());
            let reply = self
                .store
                .get_opts(&meta.location, GetOptions { range, ..GetOptions::default() })
                .await
                .map_err(failure)?;
            if reply.meta.size != meta.size {
                return Err(Error::failed("the file changed while it was being read").hint("run the command again"));
            }
            reply.bytes().await.map_err(failure)
        })
    }

    /// `None` where the server cannot list folders.
    pub fn list(&self, key: &str) -> Result<Option<Vec<Entry>>> {
        let entry = |path: &str, is_dir| Entry { name: path.rsplit('/').next().unwrap_or(path).to_owned(), is_dir };
        let path = Path::parse(key).map_err(Error::input)?;
        match &self.listing {
            Listing::None => Ok(None),
            Listing::Bucket => block_on(async {
                let found = self.store.list_with_delimiter(Some(&path)).await.map_err(failure)?;
                let files = found
                    .objects
                    .iter()
                    .filter(|file| file.location != path)
                    .map(|file| entry(file.location.as_ref(), false));
                Ok(Some(found.common_prefixes.iter().map(|folder| entry(folder.as_ref(), true)).chain(files).collect()))
            }),
            Listing::Hub { tree } => block_on(async {
                #[derive(Deserialize)]
                struct Node {
                    r#type: String,
                    path: String,
                }
                let mut first = url::Url::parse(tree).map_err(Error::input)?;
                if let Ok(mut segments) = first.path_segments_mut() {
                    segments.extend(key.split('/').filter(|part| !part.is_empty()));
                }
                let (mut entries, mut page) = (Vec::new(), Some(first.to_string()));
                while let Some(url) = page.take() {
                    let Some(reply) = ask_hub(reqwest::Method::GET, &url).await? else { break };
                    let links = reply.headers().get("link").and_then(|links| links.to_str().ok()).unwrap_or_default();
                    let next = links
                        .split(',')
                        .find(|link| link.contains("rel=\"next\""))
                        .and_then(|link| link.split(['<', '>']).nth(1));
                    // The token goes with the request, so the next page must be the Hub's own.
                    page = next
                        .and_then(|next| first.join(next).ok())
                        .filter(|next| next.origin() == first.origin())
                        .map(String::from);
                    if next.is_some() && page.is_none() {
                        return Err(Error::failed(format!("{url} continues its listing on another host")));
                    }
                    let body = reply.bytes().await.map_err(|error| Error::failed(causes(&error)))?;
                    let nodes: Vec<Node> =
                        serde_json::from_slice(&body).map_err(|error| Error::failed(error).at(&url))?;
                    entries.extend(nodes.iter().map(|node| entry(&node.path, node.r#type == "directory")));
                }
                Ok(Some(entries))
            }),
        }
    }
}

fn failure(error: object_store::Error) -> Error {
    match error {
        object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. } => {
            Error::input("access was denied")
                .hint("set `AWS_ACCESS_KEY_ID`, `GOOGLE_APPLICATION_CREDENTIALS` or `HF_TOKEN`")
        }
        _ => Error::failed(causes(&error)).hint("check the address and the connection, then run the command again"),
    }
}
