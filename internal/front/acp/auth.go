package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

// LoginFlag is what an editor adds to the command that starts this agent, to have the person sign in from a terminal.
const LoginFlag = "--login"

const (
	terminalMethod = "login"
	checkMethod    = "credentials"

	terminalName = "Sign in to a provider"
	checkName    = "Use saved credentials"
	byCommand    = `run "archimedes auth login PROVIDER" in a terminal`
)

func (a *agent) authMethods() []sdk.AuthMethod {
	methods := []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{
		Id: checkMethod, Name: checkName, Description: new("To save some, " + byCommand),
	}}}
	if !a.hasTerminal.Load() {
		return methods
	}
	return append([]sdk.AuthMethod{{Terminal: &sdk.AuthMethodTerminalInline{
		Type: "terminal", Id: terminalMethod, Name: terminalName, Args: []string{LoginFlag},
		Description: new("With an account or an API key, in a terminal"),
	}}}, methods...)
}

// Authenticate only looks for credentials, since no editor promises to mask a secret. It does so for the terminal's
// method too, which some editors pass on once the terminal has closed.
func (a *agent) Authenticate(_ context.Context, request sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	switch {
	case request.MethodId != checkMethod && request.MethodId != terminalMethod:
		return sdk.AuthenticateResponse{}, refusal(codeInvalid, "there is no such way to sign in")
	case !a.home.HasCredentials():
		return sdk.AuthenticateResponse{}, a.needsSignIn("No provider has credentials")
	}
	return sdk.AuthenticateResponse{}, nil
}

// needsSignIn adds to the cause what this editor lets the person do about it.
func (a *agent) needsSignIn(cause string) error {
	remedy := "To sign in, " + byCommand + `, and then choose "` + checkName + `" in your editor or try again.`
	if a.hasTerminal.Load() {
		remedy = `Choose "` + terminalName + `" in your editor, or ` + byCommand + "."
	}
	return refusal(codeAuth, strings.TrimRight(cause, ". \n")+". "+remedy)
}
