# A new user's first commands, with the jadec in `moved here`. The arguments are folders to hide.
set -euxo pipefail
for hidden; do mount -t tmpfs none "$hidden"; done
source git.sh
mkdir bin
ln -s "$PWD/moved here/bin/jadec" "$(command -v git)" bin/
only=$PWD/bin
jadec() { PATH=$only "$only/jadec" "$@"; }

jadec new greet --template library
publish greet v1
jadec new hello
cd hello
jadec add "file://$OLDPWD/greet" --tag v1
echo 'import greet; def main() { print(greet::greeting("Ada")) }' > main.jdl
jadec test
jadec build --offline
[[ $(./hello) == 'Hello, Ada!' ]]
jadec build --target aarch64-linux-gnu -o arm
[[ $(qemu-aarch64 arm) == 'Hello, Ada!' ]]

# The C libraries that come along can be linked, and loaded for `jadec run`.
cat > c.jdl <<'END'
extern def sqlite3_libversion_number() ->{Ffi} i32 :> Link("sqlite3")
extern def TLS_method() ->{Ffi} u64 :> Link("ssl")
extern def OPENSSL_version_major() ->{Ffi} u32 :> Link("crypto")
def main() { print((sqlite3_libversion_number() / 1_000_000, TLS_method() != 0, OPENSSL_version_major())) }
END
[[ $(jadec run c.jdl --backend native) == '(3, true, 3)' ]]
[[ $(jadec run c.jdl -L "../moved here/lib/jade/$(uname -m)-linux-gnu") == '(3, true, 3)' ]]
