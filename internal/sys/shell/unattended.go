package shell

import (
	"strconv"

	"archimedes/internal/sys/environ"
)

// noEditor has no character that means something to a shell, since some programs only split it at blanks.
const noEditor = "echo No editor opens here. Give the text by an option such as -m, or by a file. Left as it is:"

// Unattended returns an environment in which programs wait for no person: an editor accepts the text as it is and
// says so, a pager prints, and a prompt for credentials fails. Having no terminal is not enough: these may be windows.
func Unattended(env environ.Env) environ.Env {
	for _, name := range []string{
		"EDITOR", "VISUAL", "GIT_EDITOR", "GH_EDITOR", "HGEDITOR", "JJ_EDITOR", "SVN_EDITOR", "KUBE_EDITOR",
		"SUDO_EDITOR", "SYSTEMD_EDITOR", "PSQL_EDITOR", "SOPS_EDITOR",
	} {
		env = env.With(name, noEditor)
	}
	for _, name := range []string{
		"PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER", "PSQL_PAGER", "BAT_PAGER",
	} {
		env = env.With(name, "cat")
	}
	// An empty GIT_ASKPASS also outranks core.askPass and SSH_ASKPASS.
	env = env.With("GIT_TERMINAL_PROMPT", "0").With("GIT_ASKPASS", "").With("GCM_INTERACTIVE", "never")
	env = env.With("SSH_ASKPASS_REQUIRE", "never")

	// As a setting, this yields to the git -c sequence.editor=… with which a command scripts a rebase.
	count, _ := strconv.Atoi(env.Get("GIT_CONFIG_COUNT")) // none is 0
	next := strconv.Itoa(count)
	env = env.Without("GIT_SEQUENCE_EDITOR").With("GIT_CONFIG_COUNT", strconv.Itoa(count+1))
	return env.With("GIT_CONFIG_KEY_"+next, "sequence.editor").With("GIT_CONFIG_VALUE_"+next, noEditor)
}
