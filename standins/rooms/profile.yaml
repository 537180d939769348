# A toy knows no language, so each last wording, which only test tasks get, recombines the words of the others.
format: 1
domain: rooms
model: "a frontier model"
tools:
  find_lamp: {effect: read, does: find lamps}
  set_colour: {effect: write, does: set colours}
  remove_lamp: {effect: write, does: remove lamps}
workflows:
  colour_by_id:
    job: Set the colour of a lamp whose id is known.
    tools: [set_colour]
    code: |
      def want(me):
          lamp = pick('lamps')
          it, colour = lamp['lamp_id'], random.choice([c for c in 'red green blue amber white pink'.split() if c != lamp['colour']])
          ask({'lamp_id': it, 'colour': colour}, f'Make lamp {it} {colour}.', f'Turn {it} {colour}.', f'Turn lamp {it} {colour}.')

      def solve(facts, login):
          call('set_colour', **facts)
          report('Done.')
  remove_by_id:
    job: Remove a lamp whose id is known.
    tools: [remove_lamp]
    code: |
      def want(me):
          it = pick('lamps')['lamp_id']
          ask({'lamp_id': it}, f'Remove lamp {it}.', f'Drop {it}.', f'Drop lamp {it}.')

      def solve(facts, login):
          call('remove_lamp', **facts)
          report('Done.')
  which_lamp:
    job: Say which lamp is in a room.
    tools: [find_lamp]
    code: |
      def want(me):
          room = pick('lamps')['room']
          ask({'room': room}, f'Which is the {room} lamp?', f'What is the lamp in the {room}?', f'What is the {room} lamp?')

      def solve(facts, login):
          it = call('find_lamp', **facts)['lamp_id']
          report(f'It is {it}.', answer=[it])
  colour_by_room:
    job: Set the colour of a room's lamp.
    tools: [find_lamp, set_colour]
    code: |
      def want(me):
          lamp = pick('lamps')
          room, colour = lamp['room'], random.choice([c for c in 'red green blue amber white pink'.split() if c != lamp['colour']])
          ask({'room': room, 'colour': colour}, f'Make the {room} lamp {colour}.', f'Turn the lamp in the {room} {colour}.', f'Turn the {room} lamp {colour}.')

      def solve(facts, login):
          call('set_colour', lamp_id=call('find_lamp', room=facts['room'])['lamp_id'], colour=facts['colour'])
          report('Done.')
  remove_by_room:
    job: Remove a room's lamp.
    tools: [find_lamp, remove_lamp]
    code: |
      def want(me):
          room = pick('lamps')['room']
          ask({'room': room}, f'Remove the {room} lamp.', f'Drop the lamp in the {room}.', f'Drop the {room} lamp.')

      def solve(facts, login):
          call('remove_lamp', lamp_id=call('find_lamp', **facts)['lamp_id'])
          report('Done.')
