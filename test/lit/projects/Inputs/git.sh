# To be sourced: git without the user's configuration, and a cache of the test's own.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 JADE_CACHE=$PWD/cache
export GIT_AUTHOR_NAME=Ada GIT_AUTHOR_EMAIL=ada@example.com GIT_COMMITTER_NAME=Ada GIT_COMMITTER_EMAIL=ada@example.com

# Commits all that is in a folder, and tags that if a tag is given.
publish() {
    git -C "$1" init -q -b main && git -C "$1" add -A && git -C "$1" commit -q -m Change &&
        { [[ -z ${2:-} ]] || git -C "$1" tag -a -m "$2" "$2"; }
}

# The command has to end with an error that holds the words.
refuses() {
    local words=$1 said status=0
    said=$("${@:2}" 2>&1) || status=$?
    [[ ($status == 1 || $status == 2) && $said == *"$words"* ]] || { echo "status $status: $said" >&2 && false; }
}
