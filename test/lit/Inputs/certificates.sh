#!/bin/bash
# Makes the certificates of the tests in the given folder: NAME.pem, with its key in NAME.key.
set -euo pipefail
mkdir -p "$1"
cd "$1"
exec 2>openssl.log

# NAME ISSUER DAYS EXTENSIONS [OPTIONS]; it signs itself if it is its own issuer.
issue() {
    [[ -f $1.key ]] || openssl ecparam -genkey -name prime256v1 -out "$1.key"
    local signer=(-CA "$2.pem" -CAkey "$2.key")
    [[ $1 != "$2" ]] || signer=(-key "$1.key")
    openssl req -new -key "$1.key" -subj "/CN=$1" |
        openssl x509 -req "${signer[@]}" -days "$3" -extfile <(echo "$4") -out "$1.pem" "${@:5}"
}

rm -f ./*.key
authority="basicConstraints=critical,CA:true"
here="subjectAltName=DNS:localhost,DNS:*.wild.test,IP:127.0.0.1"
issue root root 2 "$authority"
issue middle root 2 "$authority"
issue server middle 2 "$here" -sha384
openssl x509 -in server.pem -outform der | openssl dgst -sha384 -binary >server.hash
cat middle.pem >>server.pem
issue expired root -1 "$here"
issue stranger stranger 2 "$here"
issue localhost root 2 "keyUsage=digitalSignature"
issue client root 2 "extendedKeyUsage=clientAuth"
openssl genrsa -out weak.key 1024
issue weak root 2 "$here"
openssl pkey -in server.key -aes128 -passout pass:secret -out encrypted.key
mkdir -p hashed
cp root.pem "hashed/$(openssl x509 -in root.pem -noout -subject_hash).0"
