# Names for well-known environments. A `world` states facts, and gives no hint of how to win.
# `actions` name discrete choices, and `controls` the dimensions of a continuous action.

CartPole-v1: &cartpole
  world: >
    A pole is hinged on a cart, which is pushed left or right every 0.02 s. Each step earns 1. The
    episode ends when the pole leans over 0.21 radians, or the cart is 2.4 m from the centre.
  fields:
    x: the cart's place, in m right of the centre
    velocity: the cart's speed, in m/s to the right
    angle: the pole's lean, in radians to the right
    angular_velocity: how fast the pole turns to the right, in radians a second
  actions: [left, right]
CartPole-v0: *cartpole

MountainCar-v0:
  world: >
    A car stands in a valley, whose floor is at position -0.52. Each step its engine changes its
    velocity by 0.001, and gravity by up to 0.0025. A wall at -1.2 stops it. Each step costs 1,
    until the car reaches the flag at position 0.5 or time runs out.
  fields: &car
    position: along the road; more is further right
    velocity: position per step; negative is leftward
  actions: [left, coast, right]

MountainCarContinuous-v0:
  world: >
    A car stands in a valley, whose floor is at position -0.52. Each step its engine changes its
    velocity by 0.0015 times the force, and gravity by up to 0.0025. A wall at -1.2 stops it.
    Reaching the flag at position 0.45 earns 100. Each step costs a tenth of the force squared.
  fields: *car
  controls:
    force: positive is to the right

Pendulum-v1:
  world: >
    A rod swings about one end, where a motor turns it. In a step of 0.05 s, spin gains 0.75 times
    sin from gravity, and 0.15 times the torque. Each step costs the square of the angle from
    upright, plus 0.1 times spin squared, plus 0.001 times the torque squared. It starts anywhere.
  fields:
    cos: the cosine of the angle from upright; 1 at the top and -1 at the bottom
    sin: the sine of that angle, which grows anticlockwise
    spin: the angular velocity, in radians a second anticlockwise
  controls:
    torque: positive is anticlockwise

Acrobot-v1:
  world: >
    Two links of 1 m hang in a chain from a fixed pivot. A motor turns only the joint between them,
    in steps of 0.2 s. Each step costs 1, until the free end is 1 m above the pivot or time runs out.
  fields:
    cos1: the cosine of the upper link's angle from straight down
    sin1: the sine of that angle
    cos2: the cosine of the lower link's angle from the line of the upper one
    sin2: the sine of that angle
    spin1: the angular velocity of the upper link, in radians a second
    spin2: the angular velocity of the joint between the links, in radians a second
  actions:
    negative: a torque of -1
    none: no torque
    positive: a torque of 1

LunarLander-v3: &lander
  world: >
    A lander starts high above a pad at x = 0 and y = 0, with a random push, and falls in steps of
    0.02 s. Each step earns 100 times the drop in each of its distance from the pad, its speed and
    its tilt. A leg earns 10 while it touches the ground. The main engine costs up to 0.3 a step, and
    a side engine up to 0.03. Coming to rest earns 100. Touching the ground with the body, or passing
    x = -1 or 1, costs 100. Both end the episode.
  fields:
    x: the place, right of the pad
    y: the height above the pad
    vx: the speed to the right
    vy: the speed upward
    angle: the tilt, in radians anticlockwise
    spin: how fast the tilt grows
    left_leg: 1 while one leg touches the ground, and else 0
    right_leg: 1 while the other leg touches the ground, and else 0
  actions:
    coast: no engine
    turn_left: a side engine turns it anticlockwise and nudges it left
    main: the main engine pushes along the lander's own upward direction
    turn_right: a side engine turns it clockwise and nudges it right
  controls:
    main: off up to 0, and then from half to full power along the lander's own upward direction
    side: off within 0.5 of 0; below that it turns the lander anticlockwise, and above clockwise
LunarLanderContinuous-v3: *lander

BipedalWalker-v3: &biped
  world: >
    A hull on two legs stands on uneven ground, and moves in steps of 0.02 s. Going right earns about
    300 for the whole course. Torque costs a little, and so does tilting the hull. If the hull
    touches the ground, that costs 100 and ends the episode.
  fields:
    angle: the hull's tilt, in radians anticlockwise
    spin: how fast the tilt grows
    vx: the hull's speed to the right
    vy: the hull's speed upward
    legs:
      repeat: 2
      fields:
        hip#_angle: "the angle of hip #, in radians"
        hip#_spin: "how fast hip # turns, as a share of its motor's speed"
        knee#_angle: "the angle of knee #, in radians, plus 1"
        knee#_spin: "how fast knee # turns, as a share of its motor's speed"
        foot#: "1 while foot # touches the ground, and else 0"
    rays:
      repeat: 10
      fields:
        lidar#: "the free share of ray #; 1 points down, and 10 almost straight ahead"
  controls: [hip1, knee1, hip2, knee2]
BipedalWalkerHardcore-v3: *biped

InvertedPendulum-v5:
  world: >
    A pole is hinged on a cart, which a force moves along a rail in steps of 0.04 s. Each step earns
    1. The episode ends when the pole leans over 0.2 radians.
  fields:
    x: the cart's place, in m
    angle: the pole's lean, in radians toward more x
    velocity: the cart's speed, in m/s
    spin: the pole's angular velocity, in radians a second
  controls:
    force: positive is toward more x

InvertedDoublePendulum-v5:
  world: >
    Two poles of 0.6 m stand one on the other on a cart, which a force moves along a rail in steps
    of 0.05 s. Each step earns 10, less a little for a tip that is low or off centre, and for spin.
    The episode ends when the tip is only 1 m high.
  fields:
    x: the cart's place, in m
    sin1: the sine of the lower pole's lean
    sin2: the sine of the angle between the poles
    cos1: the cosine of the lower pole's lean
    cos2: the cosine of the angle between the poles
    velocity: the cart's speed, in m/s
    spin1: the lower pole's angular velocity, in radians a second
    spin2: the angular velocity of the joint between the poles, in radians a second
    stop_force: the force of the rail's end on the cart
  controls:
    force: positive is toward more x

Reacher-v5:
  world: >
    An arm of two links, each about 0.1 m long, turns in a plane about the origin in steps of 0.02 s.
    Each step costs the distance from its tip to a target, plus the squares of both torques.
  fields:
    cos1: the cosine of the shoulder's angle, anticlockwise from the x axis
    cos2: the cosine of the elbow's angle, anticlockwise from straight
    sin1: the sine of the shoulder's angle
    sin2: the sine of the elbow's angle
    target_x: the target's place, in m
    target_y: the target's place, in m
    spin1: the shoulder's angular velocity, in radians a second
    spin2: the elbow's angular velocity, in radians a second
    dx: the tip's x less the target's, in m
    dy: the tip's y less the target's, in m
  controls: [shoulder, elbow]

Swimmer-v5:
  world: >
    Three links in a chain lie in a thick fluid, with a motor at each of the two joints. Each step of
    0.04 s earns the speed along x, less a trace for torque.
  fields:
    angle: the heading of the front link, in radians
    front_angle: the angle of the front joint, in radians
    back_angle: the angle of the back joint, in radians
    vx: the front's speed along x, in m/s
    vy: the front's speed along y, in m/s
    spin: the front link's angular velocity, in radians a second
    front_spin: the angular velocity of the front joint, in radians a second
    back_spin: the angular velocity of the back joint, in radians a second
  controls:
    front: the torque at the front joint
    back: the torque at the back joint

Hopper-v5:
  world: >
    A torso stands on one leg of three joints. Each step of 0.008 s earns 1 plus the forward speed,
    less a trace for torque. The episode ends when the height is under 0.7 m, or the lean is over 0.2.
  fields:
    height: the height of the torso, in m
    angle: the torso's lean, in radians
    thigh_angle: the angle of the thigh joint, in radians
    leg_angle: the angle of the leg joint, in radians
    foot_angle: the angle of the foot joint, in radians
    vx: the torso's forward speed, in m/s
    vz: the torso's upward speed, in m/s
    spin: the torso's angular velocity, in radians a second
    thigh_spin: the angular velocity of the thigh joint, in radians a second
    leg_spin: the angular velocity of the leg joint, in radians a second
    foot_spin: the angular velocity of the foot joint, in radians a second
  controls:
    thigh: the torque at the thigh joint
    leg: the torque at the leg joint
    foot: the torque at the foot joint

Walker2d-v5:
  world: >
    A torso stands on two legs of three joints each. Each step of 0.008 s earns 1 plus the forward
    speed, less a trace for torque. The episode ends when the height leaves 0.8 to 2 m, or the lean
    is over 1.
  fields:
    height: the height of the torso, in m
    angle: the torso's lean, in radians
    right_thigh_angle: the angle of the right thigh joint, in radians
    right_leg_angle: the angle of the right leg joint, in radians
    right_foot_angle: the angle of the right foot joint, in radians
    left_thigh_angle: the angle of the left thigh joint, in radians
    left_leg_angle: the angle of the left leg joint, in radians
    left_foot_angle: the angle of the left foot joint, in radians
    vx: the torso's forward speed, in m/s
    vz: the torso's upward speed, in m/s
    spin: the torso's angular velocity, in radians a second
    right_thigh_spin: the angular velocity of the right thigh joint, in radians a second
    right_leg_spin: the angular velocity of the right leg joint, in radians a second
    right_foot_spin: the angular velocity of the right foot joint, in radians a second
    left_thigh_spin: the angular velocity of the left thigh joint, in radians a second
    left_leg_spin: the angular velocity of the left leg joint, in radians a second
    left_foot_spin: the angular velocity of the left foot joint, in radians a second
  controls:
    right_thigh: the torque at the right thigh joint
    right_leg: the torque at the right leg joint
    right_foot: the torque at the right foot joint
    left_thigh: the torque at the left thigh joint
    left_leg: the torque at the left leg joint
    left_foot: the torque at the left foot joint

HalfCheetah-v5:
  world: >
    A level torso stands on a back and a front leg of three joints each. Each step of 0.05 s earns
    the forward speed, less a tenth of the squares of the torques. Only time ends the episode.
  fields:
    height: the torso's height above where it starts, in m
    angle: the torso's lean, in radians
    back_thigh_angle: the angle of the back thigh joint, in radians
    back_shin_angle: the angle of the back shin joint, in radians
    back_foot_angle: the angle of the back foot joint, in radians
    front_thigh_angle: the angle of the front thigh joint, in radians
    front_shin_angle: the angle of the front shin joint, in radians
    front_foot_angle: the angle of the front foot joint, in radians
    vx: the torso's forward speed, in m/s
    vz: the torso's upward speed, in m/s
    spin: the torso's angular velocity, in radians a second
    back_thigh_spin: the angular velocity of the back thigh joint, in radians a second
    back_shin_spin: the angular velocity of the back shin joint, in radians a second
    back_foot_spin: the angular velocity of the back foot joint, in radians a second
    front_thigh_spin: the angular velocity of the front thigh joint, in radians a second
    front_shin_spin: the angular velocity of the front shin joint, in radians a second
    front_foot_spin: the angular velocity of the front foot joint, in radians a second
  controls:
    back_thigh: the torque at the back thigh joint
    back_shin: the torque at the back shin joint
    back_foot: the torque at the back foot joint
    front_thigh: the torque at the front thigh joint
    front_shin: the torque at the front shin joint
    front_foot: the torque at the front foot joint

mpe/simple-v3:
  world: >
    A particle moves in a plane. In each step of 0.1 s it loses a quarter of its velocity, and a push
    adds 0.5. Each step costs the square of its distance from a landmark.
  fields:
    vx: my speed to the right
    vy: my speed upward
    landmark_dx: how far the landmark is to my right
    landmark_dy: how far the landmark is above me
  actions: &pushes [stay, left, right, down, up]
  controls: &forces [unused, left, right, down, up]

mpe/simple_spread-v4:
  world: >
    Particles move in a plane that has as many landmarks. In each step of 0.1 s one loses a quarter
    of its velocity, and a push adds 0.5. Each step costs every particle half the sum, over the
    landmarks, of the distance to the nearest particle. It also costs 0.5 for each other particle
    that is within 0.3 of it. Everyone sees the landmarks in the same order.
  fields:
    vx: my speed to the right
    vy: my speed upward
    x: my place, to the right
    y: my place, upward
    landmarks:
      repeat: agents
      fields:
        landmark#_dx: "how far landmark # is to my right"
        landmark#_dy: "how far landmark # is above me"
    others:
      repeat: others
      fields:
        other#_dx: "how far other particle # is to my right"
        other#_dy: "how far other particle # is above me"
    messages:
      repeat: others
      fields:
        other#_says_a: always 0
        other#_says_b: always 0
  actions: *pushes
  controls: *forces
