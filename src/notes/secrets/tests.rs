use super::*;

const BASE62: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// Fills each `{N}` of a shape with Base62, `{Nx}` with hex, `{NU}` with capitals and `{Nd}` with
/// digits, and drops each `¦`, so that this file holds nothing that looks like a secret.
fn filled(shape: &str, rng: &mut fastrand::Rng) -> String {
    let slots = regex::Regex::new(r"\{(\d+)([xUd]?)\}").unwrap();
    let fill = |slot: &regex::Captures| -> String {
        let alphabet = match &slot[2] {
            "x" => "0123456789abcdef",
            "U" => &BASE62[..36],
            "d" => &BASE62[..10],
            _ => BASE62,
        };
        (0..slot[1].parse().unwrap())
            .map(|_: usize| char::from(*rng.choice(alphabet.as_bytes()).unwrap()))
            .collect()
    };
    slots.replace_all(shape, fill).replace('¦', "")
}

const SECRETS: &[(&str, &str)] = &[
    ("1Password token", "ops_eyJ{80}"),
    ("age key", "AGE-SECRET-KEY-1{58U}"),
    ("Anthropic key", "ANTHROPIC_API_KEY=sk-ant-api03-{93}AA"),
    ("Atlassian token", "ATATT3{180}"),
    ("AWS access key", "AKIA{16U}"),
    ("Azure key", "AccountName=a;AccountKey={86}=="),
    ("crates.io token", "cio{32}"),
    ("Databricks token", "dapi{32x}"),
    ("DigitalOcean token", "dop_v1_{64x}"),
    (
        "Discord webhook",
        "https://discord.com/api/webhooks/{18d}/{68}",
    ),
    ("Docker token", "dckr_pat_{27}"),
    ("Doppler token", "dp.st.prd.{43}"),
    ("GitHub token", "トークンはghp_{36}です"),
    (
        "GitHub token",
        "https://me:github_pat_{22}_{59}@github.com/a/b",
    ),
    ("GitLab token", "glpat-{20}"),
    ("GitLab token", "glpat-{40}.01.{9}"),
    ("GitLab token", "corp-glpat-{20}"),
    ("GitLab token", "gloas-{64x}"),
    ("GitLab token", "gldt-{20}"),
    ("GitLab token", "glrt-t1_{20}"),
    ("GitLab token", "glrtr-{20}"),
    ("GitLab token", "glcbt-64_{20}"),
    ("GitLab token", "glptt-{40x}"),
    ("GitLab token", "glft-{20}"),
    ("GitLab token", "glimt-{25}"),
    ("GitLab token", "glagent-{50}"),
    ("GitLab token", "glwt-{20}"),
    ("GitLab token", "glsoat-{20}"),
    ("GitLab token", "glffct-{20}"),
    ("GitLab token", "GR1348941{20}"),
    ("GitHub token", "ghs_{7d}_eyJ{33}.eyJ{300}.{86}"),
    ("Atlassian token", "ATCTT3{180}"),
    ("AWS Bedrock key", "ABSK{128}="),
    ("AWS Bedrock key", "bedrock-api-key-{400}"),
    ("Azure DevOps token", "{52}JQQJ99{18}AZDO{4}"),
    ("Azure key", "{52}JQQJ99{18}ACOG{4}"),
    ("Cloudflare token", "cfut_{40}{8x}"),
    ("Cloudflare token", "cfat_{40}{8x}"),
    ("Cloudflare token", "cfk_{40}{8x}"),
    ("Entra secret", "use {3}8Q~{10}~{12}.{10} for the app"),
    ("Fly token", "FlyV1 fm2_{60}+{90}/{40}=="),
    ("Fly token", "fo1_{43}"),
    ("Heroku token", "HRKU-{8x}-{4x}-{4x}-{4x}-{12x}"),
    ("Heroku token", "HRKU-AA{58}"),
    ("Postman key", "PMAK-{24x}-{34x}"),
    ("Pulumi token", "pul-{40x}"),
    ("Stripe key", "rk_prod_{24}"),
    ("Google key", "AIza{35}"),
    ("Grafana token", "glsa_{32}_{8x}"),
    ("Groq key", "gsk_{52}"),
    ("Hugging Face token", "hf_{34}"),
    ("Linear key", "lin_api_{40}"),
    ("Notion token", "ntn_{46}"),
    ("npm token", "npm_{36}"),
    ("PyPI token", "pypi-AgE{150}"),
    ("RubyGems key", "rubygems_{48x}"),
    ("SendGrid key", "SG.{22}.{43}"),
    ("Sentry token", "sntryu_{64x}"),
    ("Shopify token", "shpat_{32x}"),
    ("Slack token", "xoxb-{12d}-{12d}-{24}"),
    (
        "Slack webhook",
        "https://hooks.slack.com/services/T{8U}/B{8U}/{24}",
    ),
    ("Stripe key", "`sk_live_{24}`"),
    ("Supabase key", "sbp_{40x}"),
    ("Tailscale key", "tskey-auth-{12}-{32}"),
    ("Telegram bot token", "{10d}:AA{33}"),
    ("Terraform token", "{14}.atlasv1.{67}"),
    ("Vault token", "hvs.{90}"),
    ("OpenAI key", "sk-proj-{74}"),
    ("JSON web token", "eyJ{30}.eyJ{60}.{43}"),
    (
        "private key",
        "-----BEGIN OPENSSH PRI¦VATE KEY-----\n{70}\n{70}\n-----END",
    ),
    (
        "private key",
        "-----BEGIN RSA PRI¦VATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{64}\n-----END",
    ),
    ("private key", "\"-----BEGIN PRI¦VATE KEY-----\\n{64}\\n\""),
    (
        "password in a URL",
        "postgres:¦//app:{12}@db.example.com/app",
    ),
    ("password in a URL", "redis:¦//:sunshine@10.0.0.2"),
    ("authorization header", "-H 'Authorization: Bearer {40}'"),
    ("password", "pass¦word = sunshine"),
    ("password", "Pass¦word: BlueHorse"),
    ("password", "pass¦word: `sunshine`"),
    ("password", "DB_PASS¦WORD=sunshine"),
    ("password", "\"pass¦word\": \"{9}7\","),
    ("password", "- **Pass¦word:** hunter{2d}"),
    ("password", "The staging pass¦word is `{8}!`."),
    ("password", "pass¦phrase: correct-horse-battery-staple"),
    ("key or token", "aws_secret_access_key = {20}/{19}"),
    ("key or token", "DD_API_KEY={32x}"),
    ("key or token", "clientSecret: '{32}'"),
    ("key or token", "https://x.example/hook?token={32}&a=b"),
];

#[test]
fn each_kind_is_found_once_on_its_line_however_the_note_was_saved() {
    let mut rng = fastrand::Rng::with_seed(7);
    for (kind, shape) in SECRETS.iter().cycle().take(SECRETS.len() * 20) {
        let note = format!("# Access\n\n{}\nmore\n", filled(shape, &mut rng));
        let found = scan(&note);
        assert_eq!(
            found
                .iter()
                .map(|secret| (secret.kind, secret.line))
                .collect::<Vec<_>>(),
            [(*kind, 3)],
            "{note}"
        );
        assert_eq!(
            scan(&format!("\u{feff}{}", note.replace('\n', "\r\n"))),
            found
        );
    }
}

#[test]
fn every_rule_has_an_example() {
    for rule in RULES {
        assert!(
            SECRETS.iter().any(|(kind, _)| *kind == rule.kind),
            "{}",
            rule.kind
        );
    }
}

#[test]
fn hashes_ids_placeholders_and_talk_about_secrets_stay_quiet() {
    let quiet = "Fixed in {40x}, image sha256:{64x}, integrity sha512-{86}==
        originSessionId: {8x}-{4x}-{4x}-{4x}-{12x}
        idempotency token: {8x}-{4x}-{4x}-{4x}-{12x}
        cache key: {40x}
        password_hash = {64x}
        password: $2b$12${53}
        ghp_¦xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
        AKIA{9U}EXAMPLE
        glagent-¦your-token-goes-here-please, cfut_¦..., HRKU-<token>, the fm2_ prefix
        sk-ant-api03-¦your-key-goes-here-please
        see task-list-for-the-next-release-of-the-app and sk-learn-pipeline-notes-from-the-2026-review
        postgres://user:password@localhost/db postgres://app:${DB_PASSWORD}@db postgres://app:<pw>@db
        postgres://postgres:postgres@localhost https://host:8080?to=a@b.example ssh://git@host:22/a
        password: stored in 1Password
        Password: 1Password, vault Shared
        The password is rotated every 90 days
        password: 12-character minimum
        password = os.environ[\"DB_PASSWORD\"]
        password=$DB_PASSWORD password=<password> password=******** PASSWORD=changeme
        password: op://vault/db/password
        the password is `DB_PASSWORD_V2` in the environment
        password: string
        password = user_input
        Password: KeePass
        password: パスワード管理ツールに保存
        PWD=/home/me/work2
        API_KEY=your-api-key-here-1234567890
        secret: prod-database-credentials-v2
        token = getAccessTokenFromKeychain()
        private_key: ~/.ssh/id_ed25519_work
        max_tokens: 4096, Authorization: Bearer YOUR_ACCESS_TOKEN_1
        Keys begin with -----BEGIN RSA PRI¦VATE KEY----- and live in the vault";
    let mut rng = fastrand::Rng::with_seed(7);
    for line in quiet.lines().map(|shape| filled(shape, &mut rng)) {
        assert_eq!(scan(&line), [], "{line}");
    }
}

#[test]
fn a_fingerprint_follows_the_value_and_not_its_place() {
    let mut rng = fastrand::Rng::with_seed(7);
    let [one, other] = [(); 2].map(|()| filled("ghp_{36}", &mut rng));
    let found = scan(&format!("{one}\nmoved: {one} and {other}"));
    assert_eq!(found[0].fingerprint, found[1].fingerprint);
    assert_ne!(found[0].fingerprint, found[2].fingerprint);
}
