name: vclinic
variant_of: ../clinic
tools:
  rename: {get_appointment: viewAppointment}
fields:
  rename: {appointment_id: appointmentRef}
