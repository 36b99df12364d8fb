/* Linear theory of a paddle in a flume with a level floor. Frequencies are in radians a second. */
#pragma once

typedef struct {
    double depth, gravity;
    double lever; /* from a flap's hinge up to the still surface; infinite for a piston */
    double draft; /* of the part that moves; beneath that is a fixed wall */
} NbFlume;

double nb_wavenumber(const NbFlume *flume, double frequency);
double nb_wave_frequency(const NbFlume *flume, double wavenumber);
double nb_group_speed(const NbFlume *flume, double frequency);
double nb_wavelength(const NbFlume *flume, double period);

/* McCowan's limit, as a share of the depth. */
#define NB_HIGHEST_LONG_WAVE 0.78

/* From trough to crest. */
double nb_breaking_height(const NbFlume *flume, double period);

/* Biesel's ratio of a wave's height to the stroke at the surface. */
double nb_paddle_gain(const NbFlume *flume, double wavenumber);
