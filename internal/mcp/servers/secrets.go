package servers

import (
	"context"
	"strings"

	"archimedes/internal/provider/expand"
	"archimedes/internal/sys/secret"
)

// SecretSource is what the mask of a server's secret shows.
const SecretSource = "MCP"

// AddSecrets adds those of the definition. It leaves each !command to the set, which runs it when it must.
func (s *Server) AddSecrets(secrets *secret.Set, place Place) {
	add := func(name, typed string) {
		value, variables := typed, []string(nil)
		if !s.Given {
			value, variables, _ = Substitute(place.Env, place.WorkDir, typed) // connecting reports what is unset
		}
		if !s.Given && expand.IsCommand(typed) {
			return
		}
		for _, value := range append(variables, value) {
			secrets.AddNamed(SecretSource, name, value)
		}
	}
	for _, named := range []map[string]string{s.Env, s.Headers} {
		for name, typed := range named {
			add(name, typed)
			s.addCommand(secrets, place, name, typed)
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
		s.addCommand(secrets, place, "secret", s.OAuth.ClientSecret)
	}
}

func (s *Server) addCommand(secrets *secret.Set, place Place, name, typed string) {
	if s.Given || s.Disabled || !expand.IsCommand(typed) || !secret.IsName(name) {
		return
	}
	secrets.AddLoader(place.WorkDir+" "+typed, func(ctx context.Context, line string) {
		if expand.Exposed(typed, line) {
			value, _ := expand.Value(ctx, place.Env, place.WorkDir, typed) // connecting reports a failure
			secrets.AddNamed(SecretSource, name, value)
		}
	})
}
