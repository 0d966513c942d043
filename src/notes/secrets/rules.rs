//! What secrets look like. Vendors' tokens come first, and the general shapes last.

use super::value::{self, SuspectValue};

pub struct Rule {
    pub kind: &'static str,
    /// In lower case. Every match holds one of them.
    pub keywords: &'static [&'static str],
    /// The secret is the group named `value`, or else the whole match.
    pub pattern: &'static str,
    pub is_secret: fn(&SuspectValue) -> bool,
}

/// A rule for a vendor's token, which is a secret unless it is a placeholder.
const fn token(
    kind: &'static str,
    keywords: &'static [&'static str],
    pattern: &'static str,
) -> Rule {
    Rule {
        kind,
        keywords,
        pattern,
        is_secret: value::is_token,
    }
}

/// A rule for a prefix that ordinary names have too, so the value must also look random.
const fn random(
    kind: &'static str,
    keywords: &'static [&'static str],
    pattern: &'static str,
) -> Rule {
    Rule {
        kind,
        keywords,
        pattern,
        is_secret: value::is_random_token,
    }
}

#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    token("1Password token", &["ops_eyj"], r"\bops_eyJ[\w+/=-]{40,}"),
    token("age key", &["age-secret-key-1"], r"\bAGE-SECRET-KEY-1[0-9A-Z]{58}"),
    token("Anthropic key", &["sk-ant-"], r"\bsk-ant-[a-z]+\d\d-[\w-]{20,}"),
    token("Atlassian token", &["atatt3", "atctt3"], r"\bAT[AC]TT3[\w=-]{40,}"),
    token("AWS access key", &["akia", "asia", "abia", "acca"], r"\b(AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b"),
    token("AWS Bedrock key", &["absk", "bedrock-api-key-"], r"\b(ABSK|bedrock-api-key-)[0-9A-Za-z+/]{100,}=*"),
    token("Azure DevOps token", &["azdo"], r"\b[0-9A-Za-z]{75,76}AZDO[0-9A-Za-z]{4,5}\b"),
    token("Azure key", &["jqqj99"], r"\b[0-9A-Za-z]{52}JQQJ99[0-9A-Za-z]{26,}"),
    token("Azure key", &["accountkey=", "sharedaccesskey="], r"(Account|SharedAccess)Key=(?<value>[\w+/]{40,}=*)"),
    token("Cloudflare token", &["cfut_", "cfat_", "cfk_"], r"\bcf(ut|at|k)_[0-9A-Za-z]{40,}"),
    token("crates.io token", &["cio"], r"\bcio[0-9A-Za-z]{32}\b"),
    token("Databricks token", &["dapi"], r"\bdapi[0-9a-f]{32}\b"),
    token("DigitalOcean token", &["_v1_"], r"\bdo[opr]_v1_[0-9a-f]{64}"),
    token("Discord webhook", &["/api/webhooks/"], r"discord(app)?\.com/api/webhooks/\d+/[\w-]{40,}"),
    token("Docker token", &["dckr_"], r"\bdckr_[po]at_[\w-]{20,}"),
    token("Doppler token", &["dp."], r"\bdp\.(pt|st|sa|ct)\.([\w-]+\.)?[0-9A-Za-z]{40,}"),
    token("Entra secret", &["q~"], r"[\w.~-]{3}\dQ~[\w.~-]{31,34}"),
    token("Fly token", &["fo1_", "fm1a_", "fm1r_", "fm2_"], r"\b(fo1|fm1[ar]|fm2)_[\w+/-]{40,}=*"),
    // An installation token is `ghs_`, the app's number, `_` and a JSON web token.
    token("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"\b(gh[pousr]_[0-9A-Za-z]{30,}|ghs_(\d+_)?eyJ[\w-]+\.[\w-]+\.[\w-]+|github_pat_\w{40,})"),
    token(
        "GitLab token",
        &["glpat-", "gloas-", "gldt-", "glrt-", "glrtr-", "glcbt-", "glptt-", "glft-", "glimt-", "glagent-", "glwt-", "glsoat-", "glffct-", "gr1348941"],
        r"\b(gl(pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|wt|soat|ffct)-|GR1348941)[\w-]{20,}",
    ),
    token("Google key", &["aiza", "gocspx-", "ya29."], r"\b(AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{40,})"),
    token("Grafana token", &["glsa_", "glc_"], r"\b(glsa_\w{40,}|glc_[\w+/=]{32,})"),
    token("Groq key", &["gsk_"], r"\bgsk_[0-9A-Za-z]{48,}"),
    token("Heroku token", &["hrku-"], r"\bHRKU-[\w-]{36,}"),
    token("Hugging Face token", &["hf_"], r"\bhf_[0-9A-Za-z]{34,}"),
    token("Linear key", &["lin_api_"], r"\blin_api_[0-9A-Za-z]{40}"),
    token("Notion token", &["ntn_"], r"\bntn_[0-9A-Za-z]{40,}"),
    token("npm token", &["npm_"], r"\bnpm_[0-9A-Za-z]{36}"),
    token("Postman key", &["pmak-", "pmat-"], r"\bPMA[KT]-[0-9A-Za-z-]{26,}"),
    token("Pulumi token", &["pul-"], r"\bpul-[0-9a-f]{40}\b"),
    token("PyPI token", &["pypi-age"], r"\bpypi-AgE[\w-]{50,}"),
    token("RubyGems key", &["rubygems_"], r"\brubygems_[0-9a-f]{48}"),
    token("SendGrid key", &["sg."], r"\bSG\.[\w-]{22}\.[\w-]{43}"),
    token("Sentry token", &["sntry"], r"\bsntry[su]_[\w+/=]{40,}"),
    token("Shopify token", &["shp"], r"\bshp(at|ca|pa|ss)_[0-9a-fA-F]{32}"),
    token("Slack token", &["xox", "xapp-"], r"\b(xox[abeprs]|xapp)-\d[0-9A-Za-z-]{18,}"),
    token("Slack webhook", &["hooks.slack.com/"], r"hooks\.slack\.com/(services|workflows|triggers)/[0-9A-Z/]+/[0-9A-Za-z]{20,}"),
    token("Stripe key", &["k_live_", "k_test_", "k_prod_", "sk_org_", "whsec_"], r"\b([sr]k_(live|test|prod)|sk_org|whsec)_[0-9A-Za-z]{20,}"),
    token("Supabase key", &["sbp_", "sb_secret_"], r"\b(sbp_[0-9a-f]{40}|sb_secret_[\w-]{30,})"),
    token("Tailscale key", &["tskey-"], r"\btskey-[a-z]+-[0-9A-Za-z]+-[0-9A-Za-z]{20,}"),
    token("Telegram bot token", &[":aa"], r"\d{8,10}:AA[\w-]{33}"),
    token("Terraform token", &[".atlasv1."], r"\b[0-9A-Za-z]{14}\.atlasv1\.[\w=-]{60,}"),
    token("Vault token", &["hvs.", "hvb."], r"\bhv[sb]\.[\w-]{24,}"),
    random("OpenAI key", &["sk-"], r"\bsk-[\w-]{32,}"),
    token("JSON web token", &[".eyj"], r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
    Rule {
        kind: "private key",
        keywords: &["private key"],
        // The opening line alone is talk about a key; it is one when Base64 follows.
        pattern: r"-----BEGIN [0-9A-Z ]*PRIVATE KEY( BLOCK)?-----([\s>]|\\[rn]|[A-Za-z-]+: [^\n]*\n)*[0-9A-Za-z+/]{20}[0-9A-Za-z+/=\s\\>]*",
        is_secret: value::is_token,
    },
    Rule {
        kind: "password in a URL",
        keywords: &["@"],
        pattern: r"://[^\s:/?#]*:(?<value>[^\s/]+)@[\w\[]",
        is_secret: value::is_url_password,
    },
    random("authorization header", &["bearer ", "basic "], r"(?i)\b(bearer|authorization: *basic) +(?<value>[\w+/=.~-]{16,})"),
    Rule {
        kind: "password",
        keywords: &["pass", "pwd"],
        pattern: r#"(?i)(pass(word|wd|phrase)( (for|of|on)( [\w.@-]+){1,4})?|[_-]pass|pwd)["'`*]*([ \t]*(:=|=>|[:=]|\xEF\xBC\x9A)|[ \t]+is:?[ \t])[ \t]*(\*\*[ \t]*)?["'`]?(?<value>[^\s"'`]+)"#,
        is_secret: value::is_password,
    },
    Rule {
        kind: "password",
        keywords: &["pass", "secret", " -u", "--user", " -p"],
        pattern: r#"(?i)(\b(pass|secret)["'`*]*[ \t]*[:=][ \t]*|\|[ \t]*password[ \t]*\|[ \t]*|\bcurl\b[^\n]{0,200}? (-u|--user) *["']?[\w.@-]+:|\bmysql\w*\b[^\n]{0,200}? -p)["'`]?(?<value>[^\s"'`|]+)"#,
        is_secret: value::is_mixed_password,
    },
    Rule {
        kind: "key or token",
        keywords: &["key", "secret", "token"],
        pattern: r#"(?i)(secret|([a-z]+[_-]|api ?|auth ?|access ?)?token|(api|access|secret|private|signing|encryption|master|app)[ _-]?key(_base)?)["'`*]*([ \t]*(:=|=>|[:=])|[ \t]+is:?[ \t])[ \t]*(\*\*[ \t]*)?["'`]?(?<value>[\w+/=.~!@#$%^*-]{16,})"#,
        is_secret: value::is_key,
    },
];
