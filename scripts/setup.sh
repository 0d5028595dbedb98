# The set-up that scripts/demo, scripts/test and .ci/run share. Source it, then call `set_up demo` or
# `set_up tests`. System packages aside, it writes only .tools/, .venv/ and node_modules/ in the checkout.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$checkout/.tools
venv=$checkout/.venv
system=$(. /etc/os-release 2>/dev/null && echo " ${ID:-} ${ID_LIKE:-} ") || true
case $system in
    *" ubuntu "*) system=ubuntu ;;
    *" debian "*) system=debian ;;
    *) system=other ;;
esac

say() { printf '==> %s\n' "$*" >&2; }

stop() {
    printf '%s\n' "$@" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        stop "This step needs root, and there is no sudo. Run it as root, then try again:" "  $*"
    fi
}

is_installed() { [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

apt_update() {
    [[ ${apt_updated:-} ]] && return
    # One unreachable source need not stop us: the install fails if it was the one that mattered.
    as_root apt-get update -qq || say "apt-get update failed; going on with the lists that there are"
    apt_updated=yes
}

retire_service() {
    if [[ -d /run/systemd/system ]]; then
        as_root systemctl --quiet unmask --runtime "$1.service"
        as_root systemctl --quiet disable --now "$1.service"
    else
        as_root update-rc.d "$1" disable
        as_root invoke-rc.d "$1" stop >/dev/null 2>&1
    fi
}

apt_install() {
    local package missing=()
    for package; do is_installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    say "Installing system packages, as root: ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null ||
        stop "There is no sudo. Run this as root, then try again:" \
            "  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
    apt_update
    # The tests run a squid of their own. Its package would start one now, and at each boot.
    local squid=
    [[ " ${missing[*]} " != *" squid "* ]] || squid=yes
    [[ ! $squid || ! -d /run/systemd/system ]] || as_root systemctl --quiet mask --runtime squid.service
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "${missing[@]}" >/dev/null
    [[ ! $squid ]] || retire_service squid
}

is_new_python() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; }

# uv makes the environment from the lock file. rattler fetches what the distribution has too old.
install_installers() {
    [[ -e $tools/installers/ready ]] && "$tools/installers/bin/python" -c 'import rattler' 2>/dev/null && return
    [[ $system == other ]] || apt_install ca-certificates python3 python3-venv
    say "Installing uv and rattler in .tools/"
    "$(PATH=/usr/bin:$PATH command -v python3 || echo python3)" -m venv --clear "$tools/installers" ||
        stop "Install Python 3.10 or later with its venv module, then try again."
    "$tools/installers/bin/python" -m pip install -q --disable-pip-version-check 'uv>=0.13,<0.14' 'py-rattler>=0.30,<0.31'
    touch "$tools/installers/ready"
}

conda_install() {
    say "Installing ${*:2} from conda-forge in .tools/$1"
    "$tools/installers/bin/python" "$checkout/scripts/conda_install.py" "$tools/$1" "${@:2}"
}

make_environment() {
    local python
    for python in "$venv/bin/python" /usr/bin/python3{,.13,.12} "$tools/python/bin/python" ""; do
        [[ $python ]] && is_new_python "$python" && break
    done
    if [[ ! $python ]]; then
        conda_install python 'python=3.13'
        python=$tools/python/bin/python
    fi
    say "Bringing .venv/ up to date"
    env -u VIRTUAL_ENV UV_PROJECT_ENVIRONMENT="$venv" "$tools/installers/bin/uv" sync -q --project "$checkout" \
        --frozen --python "$python" --compile-bytecode --system-certs "$@"
    export PATH=$venv/bin:$PATH
}

packages() { "$venv/bin/python" "$checkout/scripts/packages.py" "$@"; }

has_browser() { packages --has-browser "$1"; }

install_chrome() {
    local folder
    folder=$(mktemp -d)
    say "Ubuntu's Chromium is a snap, which cannot run in the sandbox. Installing Google Chrome in its place;"
    say "its package adds Google's apt source, for updates."
    packages --download-browser "$folder/chrome.deb"
    chmod -R a+rX "$folder"
    apt_install "$folder/chrome.deb"
    rm -r "$folder"
}

install_system_packages() {
    local wanted
    wanted=$(packages "$1")
    case $system in
        debian)
            if ! is_installed chromium-headless-shell; then
                say "Asking apt, as root, which builds of Chromium it has"
                ((EUID != 0)) && ! command -v sudo >/dev/null || apt_update
                if [[ $(apt-cache search --names-only '^chromium$') &&
                    ! $(apt-cache search --names-only '^chromium-headless-shell$') ]]; then
                    wanted=${wanted//chromium-headless-shell/chromium}
                fi
            fi
            apt_install $wanted
            ;;
        ubuntu)
            apt_install $wanted
            has_browser "$1" || install_chrome
            ;;
        other)
            has_browser "$1" && hash $(packages --programs) 2>/dev/null ||
                stop "Only Debian and Ubuntu are set up automatically. Do this, then try again:" \
                    "$(packages --advice "$1")"
            ;;
    esac
}

# Allowing namespaces changes the host's security settings, so that is asked, not assumed.
offer() {
    local answer=no
    printf '%s\n' "$1" >&2
    [[ -t 0 ]] && read -rp "Run them now? [y/N] " answer
    [[ $answer == [yY]* ]] || stop "Nothing was changed. Run those steps, then try again."
    bash -c "$1"
}

require_namespaces() {
    local plan
    bwrap --unshare-all --unshare-user --ro-bind / / true && return
    say "This host does not let bubblewrap make a sandbox. The steps that it needs:"
    plan=$(harness setup --plan)
    offer "$plan"
}

# The tests make networks and mounts without bubblewrap, so its AppArmor profile does not cover them.
require_namespaces_for_tests() {
    local restriction=kernel.apparmor_restrict_unprivileged_userns
    ((EUID == 0)) || unshare --user --map-root-user --net true && return
    [[ $(cat "/proc/sys/${restriction//.//}" 2>/dev/null) == 1 ]] ||
        stop "The tests make user and network namespaces, which this host refuses you. Run them as root."
    say "The tests make namespaces of their own, which AppArmor keeps from ordinary users here."
    say "These steps lift that restriction for every program, until the next boot:"
    offer "sudo sysctl -w $restriction=0"
}

install_node_packages() {
    local manifest folder bundle=/etc/ssl/certs/ca-certificates.crt
    export PATH=$tools/node/bin:$PATH
    # Node has a list of authorities of its own, without a company's.
    [[ ! -e $bundle ]] || export NODE_EXTRA_CA_CERTS=${NODE_EXTRA_CA_CERTS:-$bundle}
    if ! node -e 'process.exit(+(parseInt(process.versions.node) < 22))' 2>/dev/null || ! command -v npm >/dev/null; then
        conda_install node 'nodejs=22'
        hash -r
    fi
    while IFS= read -r manifest; do
        folder=$(dirname "$manifest")
        [[ $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]] && continue
        say "Installing npm packages in ${folder#"$checkout"/}"
        (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error </dev/null >&2)
    done < <(find "$checkout/tests" -name node_modules -prune -o -name package.json -print)
}

set_up() {
    local folder
    for folder in "$checkout" "$tools" "$venv"; do
        [[ ! -e $folder || -w $folder ]] ||
            stop "$folder belongs to another user, perhaps after a run under sudo. Take it back with:" \
                "  sudo chown -R $(id -un): $folder"
    done
    install_installers
    echo '*' >"$tools/.ignore" # outside a git checkout, ruff does not read .gitignore
    if [[ $1 == demo ]]; then make_environment --no-dev --inexact; else make_environment --inexact; fi
    install_system_packages "$1"
    [[ $1 == demo ]] || install_node_packages
    [[ $1 == demo || -x $tools/gitea/bin/gitea ]] || conda_install gitea 'gitea=1.25'
    # Ubuntu's own Firefox is a snap, which cannot run in the tests' namespaces.
    [[ $1 == demo || -x $tools/firefox/bin/firefox ]] || conda_install firefox 'firefox>=140'
    [[ $1 == demo || -x $tools/kubernetes/bin/kube-apiserver ]] ||
        conda_install kubernetes etcd 'kubernetes-server=1.34' 'kubernetes-client=1.34' 'kubernetes-helm=4'
    require_namespaces
    [[ $1 == demo ]] || require_namespaces_for_tests
}
