package keeper

// How many chunks of output may wait for a slow viewer, and of keys for a slow program.
const viewerBacklog, typingBacklog = 64, 1024

// viewer is a person who is attached to a console. The program never waits for one:
// a viewer that falls behind misses output, and is given the whole screen instead.
type viewer struct {
	output chan []byte
	behind bool // belongs to the console's lock
}

// gesture is each line that a viewer sends. No keys are ever stored.
type gesture struct {
	Keys []byte `json:"keys,omitempty"`
	Size *Size  `json:"size,omitzero"`
}

// Size is that of a person's window.
type Size struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
}

func (v *viewer) offer(output []byte) {
	if v.behind = v.behind || len(v.output) == cap(v.output); !v.behind {
		v.output <- output
	}
}

// attach serves a viewer until it stops sending or the command ends.
func (c *console) attach(client *link, size Size) {
	v := &viewer{output: make(chan []byte, viewerBacklog)}
	joined := false
	c.whileOpen(func() {
		joined, c.viewers[v] = true, true
		c.attended.Store(true)
		c.resize(size.Columns, size.Rows)
		v.offer(c.screen.Drawing())
	})
	if !joined {
		return
	}
	go c.listen(client, v)
	for output := range v.output {
		_, _ = client.Write(output) // listen notices a viewer that has gone
		c.whileOpen(func() {
			if v.behind && len(v.output) == 0 && c.viewers[v] {
				v.behind = false
				v.offer(append([]byte("\x18"), c.screen.Drawing()...))
			}
		})
	}
}

// listen never waits for the program to take keys, so that it sees a detach at once.
func (c *console) listen(client *link, v *viewer) {
	keys := make(chan []byte, typingBacklog)
	defer close(keys)
	go func() {
		for pressed := range keys {
			// Once a program has refused keys, the rest of what was pasted is of no use to it.
			for refused := c.press(pressed) < len(pressed); refused && len(keys) > 0; {
				<-keys
			}
		}
	}()
	for {
		g, err := receive[gesture](client)
		if err != nil {
			c.whileOpen(func() { c.dismiss(v) })
			return
		}
		if g.Size != nil {
			c.whileOpen(func() { c.resize(g.Size.Columns, g.Size.Rows) })
		}
		keys <- g.Keys
	}
}

// dismiss needs the lock. After the last viewer, the model has its usual size back.
func (c *console) dismiss(v *viewer) {
	if !c.viewers[v] {
		return
	}
	close(v.output)
	if delete(c.viewers, v); len(c.viewers) == 0 {
		c.attended.Store(false)
		c.resize(usualColumns, usualRows)
	}
}
