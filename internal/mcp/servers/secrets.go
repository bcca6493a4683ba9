package servers

import (
	"strings"

	"archimedes/internal/sys/secret"
)

// SecretSource is what the mask of a server's secret shows.
const SecretSource = "MCP"

// AddSecrets adds those of the definition that can be known without running a !command.
func (s *Server) AddSecrets(secrets *secret.Set, place Place) {
	add := func(name, typed string) {
		value, variables := typed, []string(nil)
		if !s.Given {
			value, variables, _ = Substitute(place.Env, place.WorkDir, typed) // connecting reports what is unset
		}
		if s.Given || !strings.HasPrefix(typed, "!") {
			for _, value := range append(variables, value) {
				secrets.AddNamed(SecretSource, name, value)
			}
		}
	}
	for _, named := range []map[string]string{s.Env, s.Headers} {
		for name, typed := range named {
			add(name, typed)
		}
	}
	flag := ""
	for _, arg := range s.Args {
		switch name, value, attached := strings.Cut(arg, "="); {
		case !strings.HasPrefix(arg, "-"):
			add(flag, arg)
			flag = ""
		case attached:
			add(name, value)
			flag = ""
		default:
			flag = arg
		}
	}
	add("", s.URL)
	secrets.Add(SecretSource, s.Token, place.Env.Get(s.TokenEnv))
	if s.OAuth != nil {
		add("secret", s.OAuth.ClientSecret)
	}
}
