// Package status is what passes between the MCP plugin and its views.
package status

import (
	"strings"
	"time"

	"archimedes/internal/sys/i18n"
	"archimedes/plugin"
)

// ID is the plugin's, and the name of its gateway tool.
const ID = "mcp"

// State is what the plugin publishes.
type State struct {
	Servers []Server `json:"servers"`
	// Problems name the files and entries that did not load.
	Problems []string `json:"problems,omitzero"`
	// Direct has the direct tools, by the names that the model calls.
	Direct map[string]Target `json:"direct,omitzero"`
}

// Target is a tool of a server. It is also the details of a call's result.
type Target struct {
	Server string `json:"server,omitzero"`
	Tool   string `json:"tool,omitzero"`
}

// Phase is how a server stands.
type Phase string

// The phases. Idle is not connected, and nothing is wrong.
const (
	Connected  Phase = "connected"
	Connecting Phase = "connecting"
	SigningIn  Phase = "signing-in"
	NeedsAuth  Phase = "needs-auth"
	Failed     Phase = "error"
	Disabled   Phase = "disabled"
	Idle       Phase = "idle"
)

// Server is one configured server. All its text is foreign.
type Server struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Source is the file that defines it, and Address its command's name, or its URL's host.
	Source  string `json:"source"`
	Address string `json:"address"`
	Phase   Phase  `json:"phase"`
	Error   string `json:"error,omitzero"`
	// Since is when the last attempt to connect ended, if one ever has. It may be from an earlier session.
	Since time.Time `json:"since,omitzero"`
	// Known says that its tools have been listed, now or in the cache. Edition changes when they do.
	Known   bool `json:"known"`
	Edition int  `json:"edition"`
	Tools   int  `json:"tools"`
	// SignsIn says that OAuth applies to it.
	SignsIn bool `json:"signsIn"`
}

// ServerAction is an action that takes a server's name.
type ServerAction = plugin.Action[string, News]

// What the plugin declares. Each action answers with News, and emits the same for a terminal, whose actions have no
// answers.
var (
	Published = plugin.State[State]{Plugin: ID}
	// Outcomes leaves out those of the setup panel's actions.
	Outcomes    = plugin.News[News]{Plugin: ID, Is: func(n News) bool { return !strings.HasPrefix(n.Action, "setup_") }}
	CallDetails = plugin.Details[Target]{Tool: ID}

	// Command takes what follows /mcp.
	Command   = plugin.Action[string, News]{Plugin: ID, Name: "command"}
	ListTools = plugin.Action[plugin.None, News]{Plugin: ID, Name: "tools"}
	// SetDirect takes, by server, the names of all the tools that are to be direct.
	SetDirect = plugin.Action[map[string][]string, News]{Plugin: ID, Name: "direct"}

	Reconnect    = ServerAction{Plugin: ID, Name: "reconnect"}
	Enable       = ServerAction{Plugin: ID, Name: "enable"}
	Disable      = ServerAction{Plugin: ID, Name: "disable"}
	SignIn       = ServerAction{Plugin: ID, Name: "auth"}
	CancelSignIn = ServerAction{Plugin: ID, Name: "cancel_auth"}
	SignOut      = ServerAction{Plugin: ID, Name: "logout"}

	Declarations = []plugin.Declaration{
		Published, Outcomes, CallDetails, Command, ListTools, SetDirect,
		Reconnect, Enable, Disable, SignIn, CancelSignIn, SignOut,
	}
)

// News is the outcome of an action.
type News struct {
	Action string `json:"action"`
	// Message says in a sentence or two what was done or, if Failed, why not.
	Message string `json:"message,omitzero"`
	Failed  bool   `json:"failed,omitzero"`
	// Parts is set if Message has arguments.
	Parts i18n.Message `json:"parts,omitzero"`
	// Tools answers ListTools, by server. It leaves out those that the configuration hides.
	Tools map[string][]Tool `json:"tools,omitzero"`
}

// Tool is a tool under its server's name for it.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Direct      bool   `json:"direct,omitzero"`
	ReadOnly    bool   `json:"readOnly,omitzero"`
}
