#!/usr/bin/env bash
# Runs a real OpenID provider on loopback until it is stopped: Debian's LemonLDAP::NG, installed with apt-get if it is missing.
#
#   scripts/oidc-provider.sh 7430 http://127.0.0.1:7420/sign-in/callback
#
# The issuer is http://localhost:PORT, and the client is gavel with the secret "trial". It has the provider's own demonstration
# accounts, whose passwords are their names: dwho is in the group timelords, and rtyler and msmith are in earthlings.
set -euo pipefail
[[ $# -ge 2 && $1 =~ ^[0-9]+$ ]] || { echo "usage: $0 PORT CALLBACK..." >&2; exit 2; }
readonly PORT=$1 PORTAL=/usr/share/lemonldap-ng/portal
shift

if ! perl -MLemonldap::NG::Portal::Captcha::SecurityImage -MString::Random -MIO::String -MStarman -e 1 2>/dev/null; then
	command -v apt-get >/dev/null || { echo "oidc-provider: install LemonLDAP::NG's portal with its captcha and OpenID modules, and Starman" >&2; exit 2; }
	as_root=(env DEBIAN_FRONTEND=noninteractive)
	[[ $(id -u) == 0 ]] || as_root=(sudo -n "${as_root[@]}")
	"${as_root[@]}" apt-get -qq update
	"${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends \
		liblemonldap-ng-portal-perl libgd-securityimage-perl libimage-magick-perl libstring-random-perl libio-string-perl starman >/dev/null
fi

dir=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$dir"' EXIT
mkdir "$dir/conf" "$dir/sessions" "$dir/locks"
openssl genrsa -out "$dir/key.pem" 2048 2>/dev/null

# A PEM text as the inside of a JSON string.
escaped() { awk '{ printf "%s\\n", $0 }'; }

readonly FILES="{\"Directory\": \"$dir/sessions\", \"LockDirectory\": \"$dir/locks\", \"generateModule\": \"Lemonldap::NG::Common::Apache::Session::Generate::SHA256\"}"
cat >"$dir/conf/lmConf-1.json" <<EOF
{
	"cfgNum": 1, "cfgDate": 1, "key": "$(openssl rand -hex 16)",
	"portal": "http://localhost:$PORT/", "domain": "localhost", "securedCookie": 0, "sameSite": "Lax",
	"authentication": "Demo", "userDB": "Same", "passwordDB": "Null", "registerDB": "Null", "whatToTrace": "uid",
	"demoExportedVars": {"uid": "uid", "cn": "cn", "mail": "mail"},
	"globalStorage": "Apache::Session::File", "globalStorageOptions": $FILES,
	"persistentStorage": "Apache::Session::File", "persistentStorageOptions": $FILES,
	"localSessionStorage": "Cache::FileCache", "localSessionStorageOptions": {"cache_root": "$dir/cache", "namespace": "sessions"},
	"locationRules": {"localhost": {"default": "accept"}},
	"issuerDBOpenIDConnectActivation": 1, "oidcServiceMetaDataIssuer": "http://localhost:$PORT", "oidcServiceKeyIdSig": "trial",
	"oidcServicePrivateKeySig": "$(escaped <"$dir/key.pem")",
	"oidcServicePublicKeySig": "$(openssl rsa -in "$dir/key.pem" -pubout 2>/dev/null | escaped)",
	"oidcRPMetaDataExportedVars": {"gavel": {"email": "mail", "name": "cn", "groups": "groups;string;always"}},
	"oidcRPMetaDataOptionsExtraClaims": {"gavel": {"groups": "groups"}},
	"oidcRPMetaDataOptions": {"gavel": {
		"oidcRPMetaDataOptionsClientID": "gavel", "oidcRPMetaDataOptionsClientSecret": "trial", "oidcRPMetaDataOptionsRedirectUris": "$*",
		"oidcRPMetaDataOptionsRequirePKCE": 1, "oidcRPMetaDataOptionsBypassConsent": 1, "oidcRPMetaDataOptionsAllowPasswordGrant": 1,
		"oidcRPMetaDataOptionsIDTokenSignAlg": "RS256", "oidcRPMetaDataOptionsIDTokenForceClaims": 1,
		"oidcRPMetaDataOptionsAccessTokenJWT": 1, "oidcRPMetaDataOptionsAccessTokenSignAlg": "RS256", "oidcRPMetaDataOptionsAccessTokenClaims": 1
	}}
}
EOF
cat >"$dir/provider.ini" <<EOF
[all]
logger = Lemonldap::NG::Common::Logger::Std
logLevel = warn
[configuration]
type = File
dirName = $dir/conf
[portal]
staticPrefix = /static
templateDir = $PORTAL/templates
languages = en
EOF
cat >"$dir/app.psgi" <<EOF
use Plack::Builder;
use Lemonldap::NG::Portal::Main;
my \$portal = Lemonldap::NG::Portal::Main->new;
\$portal->init({}) or die 'the provider cannot start';
builder {
	enable 'Static', path => qr{^/static/}, root => '$PORTAL/htdocs';
	enable 'Static', path => sub { s{^/javascript/}{} }, root => '/usr/share/javascript';
	\$portal->run;
};
EOF

LLNG_DEFAULTCONFFILE=$dir/provider.ini starman --listen "127.0.0.1:$PORT" --workers 8 --preload-app --disable-keepalive "$dir/app.psgi" &
wait $!
