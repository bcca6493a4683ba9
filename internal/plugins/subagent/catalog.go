package subagent

import (
	"fmt"
	"strings"
	"sync"

	"archimedes/internal/agent/resources"
	"archimedes/plugin"
	"archimedes/protocol"
)

// catalog is the kinds of subagent that are in force.
type catalog struct {
	root plugin.Host
	// warned holds the notes on them that the person has been shown.
	warned sync.Map

	mu     sync.Mutex
	agents []resources.Agent
}

func (c *catalog) load() {
	info := c.root.Info()
	places := resources.AgentPlaces(c.root.Shell("").Env, info.AgentDir, info.WorkDir)
	agents, problems := resources.LoadAgents(places, info.AgentDir, info.Trusted)
	for _, problem := range problems {
		c.root.Notify(protocol.SeverityWarning, problem.Error())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.agents = resources.AgentsInForce(agents)
}

func (c *catalog) all() []resources.Agent {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.agents
}

func (c *catalog) find(name string) (resources.Agent, error) {
	var names []string
	for _, agent := range c.all() {
		names = append(names, agent.Name)
		if strings.EqualFold(agent.Name, strings.TrimSpace(name)) {
			return agent, nil
		}
	}
	return resources.Agent{}, fmt.Errorf("there is no agent %q. The agents are: %s", name, strings.Join(names, ", "))
}

// warn shows the person each note on an agent once.
func (c *catalog) warn(agent string, notes []string) {
	for _, note := range notes {
		text := "The agent " + agent + ": " + note
		if _, told := c.warned.LoadOrStore(text, true); !told {
			c.root.Notify(protocol.SeverityWarning, text)
		}
	}
}
